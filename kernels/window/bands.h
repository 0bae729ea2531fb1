// The kernel for sums of small windows that are one row apart. A thread makes a vector of channels
// in a band of windows, one below the other, and sums each row of pixels once for all that cover
// it.
#ifndef KERNELGATE_KERNELS_WINDOW_BANDS_H_
#define KERNELGATE_KERNELS_WINDOW_BANDS_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/batches.h"
#include "kernelgate/kernels/window/folds.h"
#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/kernels/window/kept.h"
#include "kernelgate/runtime/kernel/cache_hints.h"

namespace kernelgate::kernels::window {

// Along each axis. A row of pixels and a column of sums stay in registers, so small windows have a
// kernel of their own.
inline constexpr int kFewTapsInBand = 4, kMaxTapsInBand = 8;
inline constexpr int kBandRows = 8;
// Between the row that a thread adds and the one that it asks the cache for.
inline constexpr int kBandPrefetchRows = 4;

// Bands make fewer threads than a gather, so they are for tensors that still fill the device.
inline bool SuitsBands(const WindowGeometry& geometry, int width) {
  constexpr int64_t kMinThreadsPerCu = 512;
  const WindowAxis& down = geometry.axes[1];
  const int64_t vectors = geometry.channels / width;
  return geometry.IsFlat() && down.taps > 2 && down.stride == 1 && down.dilation == 1 &&
         std::max(down.taps, geometry.axes[2].taps) <= kMaxTapsInBand &&
         vectors * geometry.Pixels() <= Divisor::kMax &&
         vectors * geometry.Windows() <= Divisor::kMax &&
         geometry.images * geometry.Windows() * vectors / kBandRows >=
             kMinThreadsPerCu * CurrentLaunchTarget().compute_units;
}

struct BandPlan {
  Axis down, across;
  Divisor vectors, columns, bands;
};

template <class Channels, int kTaps>
__global__ void __launch_bounds__(kThreads)
    BandKernel(Batch batch, BandPlan plan, SumFold<Channels> fold) {
  using Sums = Values<Channels::kWidth>;
  using Raw = typename Channels::Raw;
  uint32_t rest = ThisItem();
  if (rest >= batch.items) return;
  const uint32_t vectors = plan.vectors.value();
  const uint32_t vector = plan.vectors.DivMod(rest);
  const uint32_t column = plan.columns.DivMod(rest);
  const int first_row = static_cast<int>(plan.bands.DivMod(rest)) * kBandRows;
  const int64_t image = batch.first_image + rest;
  const int top = first_row - plan.down.pad;
  const int end = top + min(kBandRows, plan.down.windows - first_row) + plan.down.taps - 1;
  const Covered covered = plan.across.PixelsOf(column);
  const uint32_t pitch = plan.across.pixels * vectors;
  const uint32_t step = plan.across.dilation.value() * vectors;
  const int64_t first = Kept(
      (image * plan.down.pixels * plan.across.pixels + covered.first_pixel) * vectors + vector);
  const uint32_t readable = covered.count > 0 ? max(min(end, plan.down.pixels), 0) : 0;

  Raw next[kTaps];
  const auto load = [&](uint32_t row) {
    const int count = row < readable ? covered.count : 0;
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
      next[tap] = {};
      if (tap < count) next[tap] = fold.Load(first + (row * pitch + tap * step));
    }
  };
  // Neighbours load the same pixels, so the loads alone would leave too little on its way.
  const auto prefetch = [&](uint32_t row) {
    if (row < readable)
      device::Prefetch(static_cast<const Raw*>(fold.operands.from) + (first + row * pitch));
  };
  load(top);
#pragma unroll
  for (int ahead = 1; ahead < kBandPrefetchRows; ++ahead) prefetch(top + ahead);

  // A window starts so far along that it is whole in the last of these.
  Sums sums[kTaps] = {};
  const int start = kTaps - plan.down.taps;
  int64_t to = ((image * plan.down.windows + first_row) * plan.across.windows + column) * vectors;
#pragma unroll 1
  for (int row = top; row < end; ++row) {
    Sums line = {};
#pragma unroll
    for (const Raw& pixel : next) fold.Add(line, pixel, 0, 0);
    load(row + 1);
    prefetch(row + kBandPrefetchRows);
#pragma unroll
    for (int i = kTaps - 1; i >= 0; --i) {
      if (i < start) continue;
#pragma unroll
      for (int c = 0; c < Channels::kWidth; ++c)
        sums[i].values[c] = line.values[c] + (i > 0 ? sums[i - 1].values[c] : 0);
    }
    if (row - top < plan.down.taps - 1) continue;
    fold.Store(sums[kTaps - 1], to + vector);
    to += int64_t{plan.across.windows} * vectors;
  }
}

template <class Channels>
LaunchStatus SumBands(const WindowGeometry& geometry, const SumFold<Channels>& fold,
                      Stream stream) {
  const Axis down(geometry.axes[1]), across(geometry.axes[2]);
  const int64_t vectors = geometry.channels / Channels::kWidth;
  const int64_t bands = CeilDiv(down.windows, kBandRows);
  const BandPlan plan = {down, across, Divisor(vectors), Divisor(across.windows), Divisor(bands)};
  const auto kernel = std::max(down.taps, across.taps) <= kFewTapsInBand
                          ? BandKernel<Channels, kFewTapsInBand>
                          : BandKernel<Channels, kMaxTapsInBand>;
  return LaunchBatches(kernel, geometry.images, vectors * across.windows * bands, stream, plan,
                       fold);
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_BANDS_H_
