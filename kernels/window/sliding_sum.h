// Sums small windows that are one row apart. A thread computes one vector of channels for
// kSlidingRows windows, one below the other, and sums each row of pixels once for all the windows
// that cover it.
#ifndef KERNELGATE_KERNELS_WINDOW_SLIDING_SUM_H_
#define KERNELGATE_KERNELS_WINDOW_SLIDING_SUM_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/batches.h"
#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/kernels/window/optimization_barrier.h"
#include "kernelgate/kernels/window/reducers.h"
#include "kernelgate/runtime/kernel/cache_hints.h"

namespace kernelgate::kernels::window {

// These limit the taps along each axis. A row of pixels and a column of sums stay in registers, so
// small windows have a kernel of their own.
inline constexpr int kSmallSlidingTaps = 4, kMaxSlidingTaps = 8;
inline constexpr int kSlidingRows = 8;
// A thread prefetches this many rows ahead of the one that it adds.
inline constexpr int kPrefetchRows = 4;

// This kernel has fewer threads than the gather kernel, so it is used only for tensors that still
// fill the device.
inline bool PrefersSlidingSum(const WindowGeometry& geometry, int width) {
  constexpr int64_t kMinThreadsPerCu = 512;
  const WindowAxis& down = geometry.axes[1];
  const int64_t vectors = geometry.channels / width;
  return geometry.IsFlat() && down.taps > 2 && down.stride == 1 && down.dilation == 1 &&
         std::max(down.taps, geometry.axes[2].taps) <= kMaxSlidingTaps &&
         vectors * geometry.Pixels() <= Divisor::kMax &&
         vectors * geometry.Windows() <= Divisor::kMax &&
         geometry.images * geometry.Windows() * vectors / kSlidingRows >=
             kMinThreadsPerCu * CurrentLaunchTarget().compute_units;
}

struct SlidingSumPlan {
  Axis down, across;
  Divisor vectors, columns, row_tiles;
};

template <class Channels, int kTaps>
__global__ void __launch_bounds__(kThreads)
    SlidingSumKernel(Batch batch, SlidingSumPlan plan, SumReducer<Channels> reducer) {
  using Sums = Values<Channels::kWidth>;
  using Raw = typename Channels::Raw;
  uint32_t rest = GlobalThreadIndex();
  if (rest >= batch.threads) return;
  const uint32_t vectors = plan.vectors.value();
  const uint32_t vector = plan.vectors.DivMod(rest);
  const uint32_t column = plan.columns.DivMod(rest);
  const int first_row = static_cast<int>(plan.row_tiles.DivMod(rest)) * kSlidingRows;
  const int64_t image = batch.first_image + rest;
  const int top = first_row - plan.down.pad;
  const int end = top + min(kSlidingRows, plan.down.windows - first_row) + plan.down.taps - 1;
  const PixelRange covered = plan.across.PixelsOf(column);
  const uint32_t pitch = plan.across.pixels * vectors;
  const uint32_t step = plan.across.dilation.value() * vectors;
  const int64_t first = OptimizationBarrier(
      (image * plan.down.pixels * plan.across.pixels + covered.first_pixel) * vectors + vector);
  const uint32_t readable = covered.count > 0 ? max(min(end, plan.down.pixels), 0) : 0;

  Raw next[kTaps];
  const auto load = [&](uint32_t row) {
    const int count = row < readable ? covered.count : 0;
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
      next[tap] = {};
      if (tap < count) next[tap] = reducer.Load(first + (row * pitch + tap * step));
    }
  };
  // Adjacent threads load the same pixels, so without prefetching too few bytes would be in flight.
  const auto prefetch = [&](uint32_t row) {
    if (row < readable)
      device::Prefetch(static_cast<const Raw*>(reducer.operands.from) + (first + row * pitch));
  };
  load(top);
#pragma unroll
  for (int ahead = 1; ahead < kPrefetchRows; ++ahead) prefetch(top + ahead);

  // `sums` is a shift register. A window enters it at `start`, and is complete at the last entry.
  Sums sums[kTaps] = {};
  const int start = kTaps - plan.down.taps;
  int64_t to = ((image * plan.down.windows + first_row) * plan.across.windows + column) * vectors;
#pragma unroll 1
  for (int row = top; row < end; ++row) {
    Sums row_sum = {};
#pragma unroll
    for (const Raw& pixel : next) reducer.Add(row_sum, pixel, 0, 0);
    load(row + 1);
    prefetch(row + kPrefetchRows);
#pragma unroll
    for (int i = kTaps - 1; i >= 0; --i) {
      if (i < start) continue;
#pragma unroll
      for (int c = 0; c < Channels::kWidth; ++c)
        sums[i].values[c] = row_sum.values[c] + (i > 0 ? sums[i - 1].values[c] : 0);
    }
    if (row - top < plan.down.taps - 1) continue;
    reducer.Store(sums[kTaps - 1], to + vector);
    to += int64_t{plan.across.windows} * vectors;
  }
}

template <class Channels>
LaunchStatus SlidingSum(const WindowGeometry& geometry, const SumReducer<Channels>& reducer,
                        Stream stream) {
  const Axis down(geometry.axes[1]), across(geometry.axes[2]);
  const int64_t vectors = geometry.channels / Channels::kWidth;
  const int64_t row_tiles = CeilDiv(down.windows, kSlidingRows);
  const SlidingSumPlan plan = {down, across, Divisor(vectors), Divisor(across.windows),
                               Divisor(row_tiles)};
  const auto kernel = std::max(down.taps, across.taps) <= kSmallSlidingTaps
                          ? SlidingSumKernel<Channels, kSmallSlidingTaps>
                          : SlidingSumKernel<Channels, kMaxSlidingTaps>;
  return LaunchBatches(kernel, geometry.images, vectors * across.windows * row_tiles, stream, plan,
                       reducer);
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_SLIDING_SUM_H_
