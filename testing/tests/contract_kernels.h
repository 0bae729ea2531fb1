// Small kernels whose results no reference can give element by element, and kernels that take
// indices. Each has a choice of planted mistakes.

#ifndef KERNELGATE_TESTING_TESTS_CONTRACT_KERNELS_H_
#define KERNELGATE_TESTING_TESTS_CONTRACT_KERNELS_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::testing {

enum class Compaction { kRight, kDropsLast, kSwapsPositions, kRepeatsOne, kMiscounts };

// Lists the positive values of each row, with their positions, in the order of some atomics.
LaunchStatus Compact(Compaction how, const float* x, int rows, int columns, float* values,
                     int32_t* positions, int32_t* counts, Stream stream);

enum class TopK { kFirstOfTies, kLastOfTies, kRising, kRepeatsTies, kSkipsTies };

// The k largest values of each row, with their positions, from the largest down.
LaunchStatus SelectTop(TopK how, const int16_t* x, int rows, int columns, int k, int16_t* values,
                       int64_t* positions, Stream stream);

// The wrong one takes the first element of a segment without asking whether it has one.
LaunchStatus SumSegments(bool right, const float* x, int total, const int32_t* offsets,
                         int segments, float* sums, Stream stream);

// Copies pages of 4 values in the order of `table`. The wrong one looks up only the first of every
// `run` pages, and takes the others to follow it.
LaunchStatus GatherPages(bool right, const float* pool, int pages, const int32_t* table,
                         int entries, int run, float* y, Stream stream);

// y[order[i]] = x[i] in each row. The wrong one gathers instead.
LaunchStatus ScatterRows(bool right, const float* x, const int64_t* order, int rows, int columns,
                         float* y, Stream stream);

// Solves a x = b for a lower triangle. The wrong one leaves out a term of the last row.
LaunchStatus SolveLower(bool right, const float* a, const float* b, int n, float* x, Stream stream);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TESTS_CONTRACT_KERNELS_H_
