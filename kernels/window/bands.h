// The kernel for sums of windows that are one row apart. A thread makes a packet of channels in a
// band of windows, one below the other, and sums each row of pixels once for all that cover it.
#ifndef KERNELGATE_KERNELS_WINDOW_BANDS_H_
#define KERNELGATE_KERNELS_WINDOW_BANDS_H_

#include <cstdint>

#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/batches.h"
#include "kernelgate/kernels/window/folds.h"
#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/kernels/window/kept.h"
#include "kernelgate/runtime/kernel/cache_hints.h"

namespace kernelgate::kernels::window {

// A band's sums take 32 registers.
constexpr int BandRows(int width) { return 32 / width; }

// Bands make fewer threads than a gather, so they are for tensors that still fill the device.
inline bool SuitsBands(const WindowGeometry& geometry, int width) {
  constexpr int64_t kLeastThreadsPerUnit = 1024;
  const WindowAxis& down = geometry.axes[1];
  const int64_t packets = geometry.channels / width;
  return geometry.IsFlat() && down.taps > 2 && down.stride == 1 && down.dilation == 1 &&
         packets * geometry.Pixels() <= Divisor::kMax &&
         packets * geometry.Windows() <= Divisor::kMax &&
         geometry.images * geometry.Windows() * packets / BandRows(width) >=
             kLeastThreadsPerUnit * CurrentLaunchTarget().compute_units;
}

struct BandPlan {
  Axis down, across;
  Divisor packets, columns, bands;
};

template <class Channels>
__global__ void __launch_bounds__(kThreads)
    BandKernel(Batch batch, BandPlan plan, SumFold<Channels> fold) {
  using Sums = Values<Channels::kWidth>;
  constexpr int kRows = BandRows(Channels::kWidth);
  // The pixels that are loaded together.
  constexpr int kHigh = 2, kWide = 4;
  uint32_t rest = ThisItem();
  if (rest >= batch.items) return;
  const uint32_t packets = plan.packets.value();
  const uint32_t packet = plan.packets.Peel(rest);
  const uint32_t column = plan.columns.Peel(rest);
  const int first_row = static_cast<int>(plan.bands.Peel(rest)) * kRows;
  const int64_t image = batch.first_image + rest;
  const int rows = min(kRows, plan.down.windows - first_row);
  const int top = first_row - plan.down.pad;
  const int end = min(top + rows + plan.down.taps - 1, plan.down.pixels);
  const Covered covered = plan.across.PixelsOf(column);
  const uint32_t pitch = plan.across.pixels * packets;
  const uint32_t step = plan.across.dilation.value() * packets;
  const int64_t first = Kept(
      (image * plan.down.pixels * plan.across.pixels + covered.first_pixel) * packets + packet);

  // Neighbours load the same pixels, so the loads alone would leave too little on its way.
#pragma unroll 1
  for (int row = max(top, 0) + kHigh; row < end && covered.count > 0; ++row)
    device::Prefetch(static_cast<const typename Channels::Raw*>(fold.operands.from) +
                     (first + row * pitch));

  Sums sums[kRows] = {};
#pragma unroll 1
  for (int row = max(top, 0); row < end; row += kHigh) {
    Sums lines[kHigh] = {};
#pragma unroll 1
    for (int tap = 0; tap < covered.count; tap += kWide) {
      typename Channels::Raw pixels[kHigh * kWide] = {};
#pragma unroll
      for (int i = 0; i < kHigh * kWide; ++i) {
        const int64_t at = Kept(first + ((row + i / kWide) * pitch + (tap + i % kWide) * step));
        if (row + i / kWide < end && tap + i % kWide < covered.count) pixels[i] = fold.Load(at);
      }
#pragma unroll
      for (int i = 0; i < kHigh * kWide; ++i) fold.Add(lines[i / kWide], pixels[i], 0, 0);
    }
#pragma unroll
    for (int i = 0; i < kHigh * kRows; ++i) {
      const int line = i / kRows, window = i % kRows;
      const auto tap = static_cast<uint32_t>(row + line - top - window);
      if (tap >= static_cast<uint32_t>(plan.down.taps)) continue;
#pragma unroll
      for (int c = 0; c < Channels::kWidth; ++c) sums[window].values[c] += lines[line].values[c];
    }
  }
  int64_t to = ((image * plan.down.windows + first_row) * plan.across.windows + column) * packets;
#pragma unroll
  for (int window = 0; window < kRows; ++window, to += int64_t{plan.across.windows} * packets) {
    if (window < rows) fold.Store(sums[window], to + packet);
  }
}

template <class Channels>
LaunchStatus SumBands(const WindowGeometry& geometry, const SumFold<Channels>& fold,
                      Stream stream) {
  const Axis down(geometry.axes[1]), across(geometry.axes[2]);
  const int64_t packets = geometry.channels / Channels::kWidth;
  const int64_t bands = CeilDiv(down.windows, BandRows(Channels::kWidth));
  const BandPlan plan = {down, across, Divisor(packets), Divisor(across.windows), Divisor(bands)};
  return LaunchBatches(BandKernel<Channels>, geometry.images, packets * across.windows * bands,
                       stream, plan, fold);
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_BANDS_H_
