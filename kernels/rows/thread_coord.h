// Works out which vectors a thread takes under a plan, and where they are in memory.
#ifndef KERNELGATE_KERNELS_ROWS_THREAD_COORD_H_
#define KERNELGATE_KERNELS_ROWS_THREAD_COORD_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::rows {

// A shift by this divides by a power of two that is known only at run time.
KERNELGATE_DEVICE int Log2(int power_of_two) { return __ffs(power_of_two) - 1; }

// A thread's slice of a split is `steps` vectors, plan.threads_per_row apart, from `first` on.
struct ThreadSlice {
  int64_t first;
  int steps;
};

struct ThreadCoord {
  // These two say which rows the block takes, and which split of them.
  int64_t row_group;
  int split;
  // These two say which of the block's rows the thread takes, and its lane in that row.
  int row_in_block;
  int lane;
  // In the last block, this may be past the last row.
  int64_t row;

  KERNELGATE_DEVICE explicit ThreadCoord(const Plan& plan) {
    uint32_t slow = blockIdx.x;
    const uint32_t fast = plan.fastest_block_extent.DivMod(slow);
    row_group = plan.splits_fastest ? slow : fast;
    split = static_cast<int>(plan.splits_fastest ? fast : slow);
    const int thread = threadIdx.x;
    row_in_block = plan.rows_fastest ? thread & (plan.rows_per_block - 1)
                                     : thread >> plan.log2_threads_per_row;
    lane = plan.rows_fastest ? thread >> plan.log2_rows_per_block
                             : thread & (plan.threads_per_row - 1);
    row = row_group * plan.rows_per_block + row_in_block;
  }

  KERNELGATE_DEVICE ThreadSlice SliceOf(const Plan& plan, int of_split) const {
    const int64_t first = of_split * plan.steps * plan.threads_per_row + lane;
    const int64_t left =
        (plan.length - first + plan.threads_per_row - 1) >> plan.log2_threads_per_row;
    return {first, row < plan.rows ? ClampCount(left, static_cast<int>(plan.steps)) : 0};
  }
};

struct Position {
  // This is the coordinate on the innermost axis.
  int64_t inner;
  // These are offsets into x and y, in elements.
  int64_t x;
  int64_t y;
};

KERNELGATE_DEVICE Position Locate(const Indexer& indexer, int64_t index) {
  const Axis* axes = indexer.axes.axes;
  const int rank = indexer.axes.rank;
  if (rank <= 1) return {index, index * axes[0].x_stride, index * axes[0].y_stride};
  auto rest = static_cast<uint32_t>(index);
  const uint32_t inner = indexer.extents[0].DivMod(rest);
  Position position = {inner, inner * axes[0].x_stride, inner * axes[0].y_stride};
#pragma unroll 1
  for (int i = 1; i < rank; ++i) {
    const uint32_t along = indexer.extents[i].DivMod(rest);
    position.x += along * axes[i].x_stride;
    position.y += along * axes[i].y_stride;
  }
  return position;
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_THREAD_COORD_H_
