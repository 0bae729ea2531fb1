// The gradient of a pool whose windows do not overlap. No pixel is a sum, so a thread loads one
// window's gradient and writes it to several pixels, which spares most of a gather's arithmetic.
#ifndef KERNELGATE_KERNELS_WINDOW_SPREAD_H_
#define KERNELGATE_KERNELS_WINDOW_SPREAD_H_

#include <cstdint>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/batches.h"
#include "kernelgate/kernels/window/channels.h"
#include "kernelgate/kernels/window/geometry.h"

namespace kernelgate::kernels::window {

inline bool CanSpread(const WindowGeometry& geometry) {
  for (const WindowAxis& axis : geometry.axes) {
    if (axis.Span() != axis.taps || (axis.taps > axis.stride && axis.Windows() > 1)) return false;
  }
  return true;
}

// A thread writes a cell of pixels. Along an axis that is one pixel, or one stride of them, from
// the start of a window.
struct SpreadPlan {
  struct Along {
    Axis axis;
    int cell_pixels = 1;
    // Where cell 0 starts.
    int origin = 0;
    Divisor cells;
  };

  Along along[kWindowAxes];
  Divisor vectors;
  // In one image.
  int64_t input_vectors = 0;
  int64_t output_vectors = 0;
  int64_t items = 0;
};

inline SpreadPlan PlanSpread(const WindowGeometry& geometry, int width) {
  // More would leave a large window to too few threads.
  constexpr int64_t kMaxCellPixels = 16;
  const int64_t vectors = geometry.channels / width;
  SpreadPlan plan = {.along = {},
                     .vectors = Divisor(vectors),
                     .input_vectors = geometry.Windows() * vectors,
                     .output_vectors = geometry.Pixels() * vectors,
                     .items = vectors};
  int64_t cell_pixels = 1;
  for (int i = 0; i < kWindowAxes; ++i) {
    const WindowAxis& axis = geometry.axes[i];
    // Along the last axis, neighbouring threads write neighbouring pixels.
    const bool whole_stride = i < kWindowAxes - 1 && cell_pixels * axis.stride <= kMaxCellPixels;
    const int64_t length = whole_stride ? axis.stride : 1;
    const int64_t origin = -(axis.pad_before % length);
    const int64_t cells = CeilDiv(axis.pixels - origin, length);
    plan.along[i] = {Axis(axis), static_cast<int>(length), static_cast<int>(origin),
                     Divisor(cells)};
    cell_pixels *= length;
    plan.items *= cells;
  }
  return plan;
}

// Every pixel of a window gets the same.
template <class T>
struct EqualShares {
  static constexpr int kWidth = device::kVectorWidth<T>;
  using Vector = device::Vector<T>;
  using Loaded = Vector;

  const void* dy;
  Average average;

  KERNELGATE_DEVICE Loaded Load(int64_t at) const {
    const ChannelVector<T> channels;
    float values[kWidth];
    channels.Widen(channels.Load(dy, at), values);
    average.Apply(channels, values);
    return channels.Round(values);
  }
  KERNELGATE_DEVICE Vector ShareOf(const Loaded& loaded, uint32_t /*pixel*/) const {
    return loaded;
  }
};

// The winning pixel gets all. Only the size of T matters.
template <class T>
struct WinnerTakesAll {
  static constexpr int kWidth = device::kVectorWidth<T>;
  using Vector = device::Vector<T>;
  struct Loaded {
    Vector gradients;
    Indices<kWidth> winners;
  };

  const void* dy;
  const int32_t* indices;

  KERNELGATE_DEVICE Loaded Load(int64_t at) const {
    return {static_cast<const Vector*>(dy)[at], Indices<kWidth>::Load(indices, at)};
  }
  KERNELGATE_DEVICE Vector ShareOf(const Loaded& loaded, uint32_t pixel) const {
    constexpr uint32_t kElement = ~0U >> (32 - Vector::kElementBits);
    Vector share = loaded.gradients;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const uint32_t others = ~(kElement << i % Vector::kPerWord * Vector::kElementBits);
      if (loaded.winners[i] != pixel) share.words[i / Vector::kPerWord] &= others;
    }
    return share;
  }
};

template <class Shares>
__global__ void __launch_bounds__(kThreads)
    SpreadKernel(Batch batch, SpreadPlan plan, Shares shares, void* dx) {
  using Vector = typename Shares::Vector;
  uint32_t rest = ThisItem();
  if (rest >= batch.items) return;
  const uint32_t vector = plan.vectors.DivMod(rest);
  int begin[kWindowAxes], end[kWindowAxes], window_end[kWindowAxes];
  uint32_t window = 0;
  uint32_t pitch = 1;
  bool covered = true;
#pragma unroll
  for (int i = kWindowAxes - 1; i >= 0; --i) {
    const SpreadPlan::Along& along = plan.along[i];
    const int start = static_cast<int>(along.cells.DivMod(rest)) * along.cell_pixels + along.origin;
    const int nearest = min(static_cast<int>(along.axis.stride.Quotient(start + along.axis.pad)),
                            along.axis.windows - 1);
    begin[i] = max(start, 0);
    end[i] = min(start + along.cell_pixels, along.axis.pixels);
    window_end[i] = along.axis.Pixel(nearest, 0) + along.axis.taps;
    covered = covered && begin[i] < window_end[i];
    window += nearest * pitch;
    pitch *= along.axis.windows;
  }

  const int64_t image = batch.first_image + rest;
  const int64_t vectors = plan.vectors.value();
  typename Shares::Loaded loaded = {};
  if (covered) loaded = shares.Load(image * plan.input_vectors + window * vectors + vector);
  Vector* to = static_cast<Vector*>(dx) + image * plan.output_vectors + vector;
#pragma unroll 1
  for (int d = begin[0]; d < end[0]; ++d) {
#pragma unroll 1
    for (int h = begin[1]; h < end[1]; ++h) {
#pragma unroll 1
      for (int w = begin[2]; w < end[2]; ++w) {
        const uint32_t pixel = (d * plan.along[1].axis.pixels + h) * plan.along[2].axis.pixels + w;
        const bool inside = d < window_end[0] && h < window_end[1] && w < window_end[2];
        to[pixel * vectors] = inside ? shares.ShareOf(loaded, pixel) : Vector{};
      }
    }
  }
}

template <class Shares>
LaunchStatus Spread(const WindowGeometry& geometry, const Shares& shares, void* dx, Stream stream) {
  if (geometry.channels / Shares::kWidth > Divisor::kMax) return TooManyThreads();
  const SpreadPlan plan = PlanSpread(geometry, Shares::kWidth);
  return LaunchBatches(SpreadKernel<Shares>, geometry.images, plan.items, stream, plan, shares, dx);
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_SPREAD_H_
