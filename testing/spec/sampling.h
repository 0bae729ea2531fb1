// Chooses the points to check when a reference for all of them would take too long.

#ifndef KERNELGATE_TESTING_SPEC_SAMPLING_H_
#define KERNELGATE_TESTING_SPEC_SAMPLING_H_

#include <cstdint>
#include <vector>

namespace kernelgate::testing {

// Returns row-major numbers of points in `shape`, sorted and distinct: all of them if there are at
// most `budget`, and otherwise about that many. Seen as a matrix whose rows are the last axis,
// these are the corners, points along the four edges, and a random point in each tile of the finest
// square tiling that the budget allows.
std::vector<int64_t> ChoosePoints(const std::vector<int64_t>& shape, int64_t budget, uint64_t seed);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_SAMPLING_H_
