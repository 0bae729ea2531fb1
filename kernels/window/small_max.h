// Computes 2-D max pooling with windows of up to 3 x 3. The window is unrolled, so all its loads
// are in flight at once. A tap in the padding is clamped to the nearest pixel of its window, which
// does not change a maximum and needs no predicate.
#ifndef KERNELGATE_KERNELS_WINDOW_SMALL_MAX_H_
#define KERNELGATE_KERNELS_WINDOW_SMALL_MAX_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/batches.h"
#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/kernels/window/reducers.h"

namespace kernelgate::kernels::window {

// Every window must hold a pixel, and offsets within an image must fit 32 bits.
inline bool SupportsSmallMax(const WindowGeometry& geometry) {
  const auto is_small = [](const WindowAxis& axis) {
    return axis.taps <= 3 && axis.dilation == 1 &&
           std::max(axis.pad_before, axis.pad_after) < axis.taps;
  };
  return geometry.IsFlat() && is_small(geometry.axes[1]) && is_small(geometry.axes[2]) &&
         geometry.channels * std::max(geometry.Pixels(), geometry.Windows()) <= Divisor::kMax;
}

struct SmallMaxPlan {
  Axis down, across;
  Divisor threads_per_pixel, columns, rows;
  // This counts the vectors in one pixel.
  uint32_t vectors;
};

// A thread that cannot use whole vectors takes several channels, which share its index arithmetic.
template <int kWidth>
inline constexpr int kSmallMaxVectors = kWidth == 1 ? 4 : 1;

template <class T, int kWidth, int kTaps>
__global__ void __launch_bounds__(kThreads)
    SmallMaxKernel(Batch batch, SmallMaxPlan plan, const void* x, void* y) {
  using Vector = device::Vector<T, kWidth>;
  constexpr int kVectors = kSmallMaxVectors<kWidth>;
  uint32_t rest = GlobalThreadIndex();
  if (rest >= batch.threads) return;
  const uint32_t lane = plan.threads_per_pixel.DivMod(rest);
  const uint32_t column = plan.columns.DivMod(rest), row = plan.rows.DivMod(rest);
  const int64_t image = batch.first_image + rest;
  const auto pixel = [](const Axis& axis, uint32_t window, int tap) -> uint32_t {
    const int start = static_cast<int>(window * axis.stride.value()) - axis.pad;
    return min(max(start + min(tap, axis.taps - 1), 0), axis.pixels - 1);
  };
  const auto vector = [&](int v) { return lane + v * plan.threads_per_pixel.value(); };
  const Vector* from = static_cast<const Vector*>(x) +
                       image * (plan.down.pixels * plan.across.pixels * plan.vectors);
  Vector taps[kVectors][kTaps * kTaps];
#pragma unroll
  for (int i = 0; i < kTaps * kTaps; ++i) {
    const uint32_t at = pixel(plan.down, row, i / kTaps) * plan.across.pixels +
                        pixel(plan.across, column, i % kTaps);
#pragma unroll
    for (int v = 0; v < kVectors; ++v)
      taps[v][i] = from[at * plan.vectors + min(vector(v), plan.vectors - 1)];
  }
  Vector* to = static_cast<Vector*>(y) +
               ((image * plan.down.windows + row) * plan.across.windows + column) * plan.vectors;
#pragma unroll
  for (int v = 0; v < kVectors; ++v) {
    float best[kWidth];
#pragma unroll
    for (int c = 0; c < kWidth; ++c) {
      best[c] = taps[v][0][c];
#pragma unroll
      for (int i = 1; i < kTaps * kTaps; ++i) best[c] = Greater(best[c], taps[v][i][c]);
    }
    if (vector(v) < plan.vectors) to[vector(v)] = Vector::From(best);
  }
}

template <class T, int kWidth>
LaunchStatus SmallMax(const WindowGeometry& geometry, const void* x, void* y, Stream stream) {
  const Axis down(geometry.axes[1]), across(geometry.axes[2]);
  const int64_t vectors = geometry.channels / kWidth;
  const int64_t threads = CeilDiv(vectors, kSmallMaxVectors<kWidth>);
  const SmallMaxPlan plan = {down,
                             across,
                             Divisor(threads),
                             Divisor(across.windows),
                             Divisor(down.windows),
                             static_cast<uint32_t>(vectors)};
  const auto kernel = std::max(down.taps, across.taps) <= 2 ? SmallMaxKernel<T, kWidth, 2>
                                                            : SmallMaxKernel<T, kWidth, 3>;
  return LaunchBatches(kernel, geometry.images, threads * geometry.Windows(), stream, plan, x, y);
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_SMALL_MAX_H_
