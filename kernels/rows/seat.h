// Which elements a thread takes under a plan, and where they are.
#ifndef KERNELGATE_KERNELS_ROWS_SEAT_H_
#define KERNELGATE_KERNELS_ROWS_SEAT_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::rows {

// Division by a power of two that is not known until the kernel runs.
KERNELGATE_DEVICE int Log2(int power_of_two) { return __ffs(power_of_two) - 1; }

// A thread's vectors of one part of its row: every plan.team'th, starting at `first`.
struct Share {
  int64_t first;
  int steps;
};

struct Seat {
  // The block's place in the grid.
  int64_t group;
  int part;
  // The thread's place in the block.
  int line;
  int member;
  // It may be past the last.
  int64_t row;

  KERNELGATE_DEVICE explicit Seat(const Plan& plan) {
    uint32_t slow = blockIdx.x;
    const uint32_t fast = plan.first_blocks.DivMod(slow);
    group = plan.parts_first ? slow : fast;
    part = static_cast<int>(plan.parts_first ? fast : slow);
    const int thread = threadIdx.x;
    line = plan.lines_first ? thread & (plan.lines - 1) : thread >> plan.log2_team;
    member = plan.lines_first ? thread >> plan.log2_lines : thread & (plan.team - 1);
    row = group * plan.lines + line;
  }

  KERNELGATE_DEVICE Share ShareOf(const Plan& plan, int of_part) const {
    const int64_t first = of_part * plan.steps * plan.team + member;
    const int64_t left = (plan.length - first + plan.team - 1) >> plan.log2_team;
    return {first, row < plan.rows ? ClampCount(left, static_cast<int>(plan.steps)) : 0};
  }
};

struct Place {
  // Along the innermost axis.
  int64_t inner;
  // Offsets in elements.
  int64_t x;
  int64_t y;
};

KERNELGATE_DEVICE Place Locate(const Locator& locator, int64_t index) {
  const Axis* axes = locator.axes.axes;
  const int rank = locator.axes.rank;
  if (rank <= 1) return {index, index * axes[0].x_stride, index * axes[0].y_stride};
  auto rest = static_cast<uint32_t>(index);
  const uint32_t inner = locator.extents[0].DivMod(rest);
  Place place = {inner, inner * axes[0].x_stride, inner * axes[0].y_stride};
#pragma unroll 1
  for (int i = 1; i < rank; ++i) {
    const uint32_t position = locator.extents[i].DivMod(rest);
    place.x += position * axes[i].x_stride;
    place.y += position * axes[i].y_stride;
  }
  return place;
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_SEAT_H_
