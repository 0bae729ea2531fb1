#include "kernelgate/kernels/rows/plan.h"

#include <cstdint>

#include "gtest/gtest.h"

namespace kernelgate::kernels::rows {
namespace {

constexpr LaunchTarget kH100 = {32, 132, 227 << 10, MatrixIsa::kMmaSync, 90, 16};
constexpr LaunchTarget kMi300 = {64, 304, 64 << 10, MatrixIsa::kMfma, 0x942, 1};

// A packed f16 matrix, reduced along its rows or down its columns.
Request Matrix(int64_t rows, int64_t length, bool columns = false) {
  Request request;
  request.geometry.kept.Append(columns ? Axis{rows, 1, 1} : Axis{rows, length, length});
  request.geometry.reduced.Append(columns ? Axis{length, rows, rows} : Axis{length, 1, 1});
  request.element_bytes = 2;
  request.statistics_bytes = 8;
  request.aligned = true;
  request.may_use_workspace = true;
  return request;
}

void ExpectSound(const Request& request, const LaunchTarget& target) {
  const Plan plan = MakePlan(request, target);
  const int width = plan.packing == Packing::kElement ? 1 : kPacketBytes / request.element_bytes;
  EXPECT_EQ(plan.rows * plan.length * width,
            request.geometry.kept.Count() * request.geometry.reduced.Count());
  EXPECT_GE(plan.parts * plan.steps * plan.team, plan.length);
  EXPECT_EQ(plan.lines * plan.team, kThreads);
  EXPECT_GE(plan.window, 1);
  EXPECT_LE(plan.shared_bytes(), target.max_shared_bytes);
  EXPECT_LE(plan.merge_bytes > 0 ? plan.slots : 0, kThreads);
  EXPECT_LE(plan.exchange == Exchange::kCluster ? plan.parts : 1, target.max_cluster_size);
  EXPECT_EQ(plan.workspace_bytes > 0, plan.exchange == Exchange::kWorkspace);
}

TEST(Plan, CoversEveryShapeWithinTheDevicesLimits) {
  for (const int64_t rows : {1, 3, 8, 40, 1000, 8192, 1 << 20}) {
    for (int64_t length = 1; length < 1 << 24; length += length / 3 + 1) {
      for (const bool columns : {false, true}) {
        SCOPED_TRACE(testing::Message() << rows << " x " << length << ", columns " << columns);
        for (const LaunchTarget& target : {kH100, kMi300}) {
          ExpectSound(Matrix(rows, length, columns), target);
          ExpectSound(Matrix(rows, length * 8, columns), target);
        }
      }
    }
  }
}

TEST(Plan, PacksOnlyWhatIsWholeAndAligned) {
  EXPECT_EQ(MakePlan(Matrix(4, 64), kH100).packing, Packing::kAlongRow);
  EXPECT_EQ(MakePlan(Matrix(64, 5, true), kH100).packing, Packing::kAcrossRows);
  EXPECT_EQ(MakePlan(Matrix(1, 63), kH100).packing, Packing::kElement);
  Request padded = Matrix(4, 64);
  padded.geometry.kept.axes[0].x_stride = 68;
  EXPECT_EQ(MakePlan(padded, kH100).packing, Packing::kElement);
  Request shifted = Matrix(4, 64);
  shifted.aligned = false;
  EXPECT_EQ(MakePlan(shifted, kH100).packing, Packing::kElement);
}

TEST(Plan, ClustersHoldRowsThatOthersMustReadTwice) {
  const Request request = Matrix(1024, 524288);
  const Plan plan = MakePlan(request, kH100);
  EXPECT_EQ(plan.window, plan.steps);
  EXPECT_EQ(plan.exchange, Exchange::kCluster);
  EXPECT_EQ(MakePlan(request, kMi300).exchange, Exchange::kWorkspace);
}

TEST(Plan, UsesNoWorkspaceUnlessOffered) {
  Request request = Matrix(1, 1 << 26);
  request.may_use_workspace = false;
  EXPECT_EQ(MakePlan(request, kMi300).exchange, Exchange::kNone);
}

}  // namespace
}  // namespace kernelgate::kernels::rows
