// Plans a launch of ShortRowKernel, whose rows are contiguous and fit in a block's registers.
#ifndef KERNELGATE_KERNELS_ROWS_SHORT_ROWS_PLAN_H_
#define KERNELGATE_KERNELS_ROWS_SHORT_ROWS_PLAN_H_

#include <cstdint>
#include <optional>

#include "kernelgate/kernels/rows/plan.h"

namespace kernelgate::kernels::rows {

inline constexpr int kMaxShortRowThreads = 1024;

// A thread's largest number of steps is a template argument. Few steps give a small problem the
// lowest latency. Many keep more loads in flight for a large one, and only Mode::kNormalize has
// them.
constexpr int FewSteps(Mode mode, bool vectorized) {
  return (vectorized ? 1 : 4) * (mode == Mode::kReduce ? 2 : 1);
}
constexpr int ManySteps(bool vectorized) { return vectorized ? 4 : 16; }

struct ShortRowsPlan {
  // This is a power of two up to 32, or else a multiple of 32.
  device::Divisor threads_per_row;
  uint32_t rows_per_block = 1;
  uint32_t rows = 0;
  // The length counts vectors, and the strides between rows count elements.
  int length = 0;
  int64_t x_stride = 0;
  int64_t y_stride = 0;
  // These two select the kernel.
  bool vectorized = false;
  bool many_steps = false;
  // With many steps, each wave takes `wave_steps`, and the first `longer_waves` take one more.
  int wave_steps = 0;
  int longer_waves = 0;
};

// Returns nothing if the rows are strided or too long, and so need the general kernels.
std::optional<ShortRowsPlan> MakeShortRowsPlan(const Request& request, const LaunchTarget& target);

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_SHORT_ROWS_PLAN_H_
