#include "kernelgate/testing/verify/matching.h"

#include <algorithm>
#include <numeric>

#include "gtest/gtest.h"
#include "kernelgate/runtime/harness/values.h"

namespace kernelgate::testing {
namespace {

bool SomeOrderMatches(const MatchingProblem& problem) {
  const int64_t points = std::ssize(problem.points[0]);
  std::vector<int64_t> boxes(problem.optional.size());
  std::iota(boxes.begin(), boxes.end(), 0);
  do {
    bool fits = true;
    for (int64_t i = 0; fits && i < std::ssize(boxes); ++i) {
      fits = i < points ? problem.Fits(i, boxes[i]) : problem.optional[boxes[i]];
    }
    if (fits) return true;
  } while (std::next_permutation(boxes.begin(), boxes.end()));
  return false;
}

TEST(MatchingTest, AgreesWithTryingEveryOrder) {
  uint64_t draws = 0;
  const auto below = [&](uint64_t limit) {
    return static_cast<int64_t>(harness::Hash(1, draws++) % limit);
  };
  int matched = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    MatchingProblem problem = {{{}, {}}, {{}, {}}, {}};
    const int64_t points = 3 + below(3);
    for (int64_t box = 0; box < 5; ++box) {
      problem.optional.push_back(below(2) == 0);
      for (int axis = 0; axis < 2; ++axis) {
        const int64_t low = below(3) - 1;
        problem.boxes[axis].push_back({low, low + 1 + below(4)});
        if (box < points) problem.points[axis].push_back(below(3));
      }
    }
    const Unmatched unmatched = Match(problem);
    const bool found = !unmatched.point && !unmatched.box;
    ASSERT_EQ(found, SomeOrderMatches(problem)) << trial;
    matched += int{found};
  }
  EXPECT_GT(matched, 400);
  EXPECT_LT(matched, 1600);
}

}  // namespace
}  // namespace kernelgate::testing
