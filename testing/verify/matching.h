// Gives each of some points a box of its own that holds it: a matching in a bipartite graph.

#ifndef KERNELGATE_TESTING_VERIFY_MATCHING_H_
#define KERNELGATE_TESTING_VERIFY_MATCHING_H_

#include <cstdint>
#include <optional>
#include <vector>

namespace kernelgate::testing {

// An interval includes both of its ends.
struct Interval {
  int64_t low;
  int64_t high;

  bool Holds(int64_t coordinate) const { return low <= coordinate && coordinate <= high; }
};

struct MatchingProblem {
  // These are indexed by axis, then by point.
  std::vector<std::vector<int64_t>> points;
  // These are indexed by axis, then by box. There are at least as many boxes as points.
  std::vector<std::vector<Interval>> boxes;
  // Whether a box may stay empty.
  std::vector<bool> optional;

  // Considers only the axes from `first_axis` on.
  bool Fits(int64_t point, int64_t box, size_t first_axis = 0) const;
};

// At most one is set, and none if the matching exists.
struct Unmatched {
  std::optional<int64_t> point = {};
  std::optional<int64_t> box = {};
};

Unmatched Match(const MatchingProblem& problem);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_MATCHING_H_
