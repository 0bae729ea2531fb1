#include "kernelgate/kernels/rows/geometry.h"

#include <initializer_list>
#include <vector>

#include "gtest/gtest.h"

namespace kernelgate::kernels::rows {
namespace {

Axes Of(std::initializer_list<Axis> list) {
  Axes axes;
  for (const Axis& axis : list) axes.Append(axis);
  return axes;
}

std::vector<Axis> Merge(std::initializer_list<Axis> list) {
  const Axes merged = Merged(Of(list));
  return {merged.axes, merged.axes + merged.rank};
}

TEST(Merged, JoinsContiguousAxesInAnyOrder) {
  EXPECT_EQ(Merge({{2, 12, 12}, {4, 1, 1}, {3, 4, 4}}), (std::vector<Axis>{{24, 1, 1}}));
}

TEST(Merged, DropsAxesOfOneElement) {
  EXPECT_EQ(Merge({{2, 4, 4}, {1, 99, 2}, {4, 1, 1}}), (std::vector<Axis>{{8, 1, 1}}));
  EXPECT_EQ(Merged(Of({{1, 5, 5}})).Count(), 1);
}

TEST(Merged, KeepsAxesApartIfEitherTensorIsPadded) {
  EXPECT_EQ(Merge({{2, 5, 4}, {4, 1, 1}}), (std::vector<Axis>{{4, 1, 1}, {2, 5, 4}}));
  EXPECT_EQ(Merge({{2, 4, 5}, {4, 1, 1}}), (std::vector<Axis>{{4, 1, 1}, {2, 4, 5}}));
}

TEST(Merged, JoinsAxesThatTheInputBroadcasts) {
  EXPECT_EQ(Merge({{2, 0, 4}, {4, 0, 1}}), (std::vector<Axis>{{8, 0, 1}}));
}

TEST(OutputIsDistinct, RejectsStridesThatRepeatAnAddress) {
  EXPECT_TRUE(OutputIsDistinct(Of({{2, 0, 7}, {4, 0, 2}, {1, 0, 0}})));
  EXPECT_FALSE(OutputIsDistinct(Of({{2, 0, 6}, {4, 0, 2}})));
  EXPECT_FALSE(OutputIsDistinct(Of({{2, 1, 0}})));
}

}  // namespace
}  // namespace kernelgate::kernels::rows
