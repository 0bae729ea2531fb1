// Computes the gradient of a pool whose windows do not overlap. No pixel is a sum, so a thread
// loads one window's gradient and scatters it to several pixels, which saves most of the gather
// kernel's arithmetic.
#ifndef KERNELGATE_KERNELS_WINDOW_SCATTER_H_
#define KERNELGATE_KERNELS_WINDOW_SCATTER_H_

#include <cstdint>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/batches.h"
#include "kernelgate/kernels/window/channels.h"
#include "kernelgate/kernels/window/geometry.h"

namespace kernelgate::kernels::window {

inline bool CanScatter(const WindowGeometry& geometry) {
  for (const WindowAxis& axis : geometry.axes) {
    if (axis.Span() != axis.taps || (axis.taps > axis.stride && axis.Windows() > 1)) return false;
  }
  return true;
}

// A thread writes a tile of pixels. Along each axis, the tile is either one pixel, or one stride of
// pixels from the start of a window.
struct ScatterPlan {
  struct Along {
    Axis axis;
    int tile_pixels = 1;
    // Tile 0 starts at this pixel.
    int origin = 0;
    Divisor tiles;
  };

  Along along[kWindowAxes];
  Divisor vectors;
  // These three are counts for one image.
  int64_t input_vectors = 0;
  int64_t output_vectors = 0;
  int64_t threads = 0;
};

inline ScatterPlan PlanScatter(const WindowGeometry& geometry, int width) {
  // A larger tile would leave a large window to too few threads.
  constexpr int64_t kMaxTilePixels = 16;
  const int64_t vectors = geometry.channels / width;
  ScatterPlan plan = {.along = {},
                      .vectors = Divisor(vectors),
                      .input_vectors = geometry.Windows() * vectors,
                      .output_vectors = geometry.Pixels() * vectors,
                      .threads = vectors};
  int64_t tile_pixels = 1;
  for (int i = 0; i < kWindowAxes; ++i) {
    const WindowAxis& axis = geometry.axes[i];
    // Along the last axis, neighbouring threads write neighbouring pixels.
    const bool whole_stride = i < kWindowAxes - 1 && tile_pixels * axis.stride <= kMaxTilePixels;
    const int64_t length = whole_stride ? axis.stride : 1;
    const int64_t origin = -(axis.pad_before % length);
    const int64_t tiles = CeilDiv(axis.pixels - origin, length);
    plan.along[i] = {Axis(axis), static_cast<int>(length), static_cast<int>(origin),
                     Divisor(tiles)};
    tile_pixels *= length;
    plan.threads *= tiles;
  }
  return plan;
}

// Gives every pixel of a window an equal part of its gradient.
template <class T>
struct AverageUnpool {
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
  KERNELGATE_DEVICE Vector GradientAt(const Loaded& loaded, uint32_t /*pixel*/) const {
    return loaded;
  }
};

// Gives a window's whole gradient to its argmax. Only the size of T matters.
template <class T>
struct MaxUnpool {
  static constexpr int kWidth = device::kVectorWidth<T>;
  using Vector = device::Vector<T>;
  struct Loaded {
    Vector gradients;
    Indices<kWidth> argmax;
  };

  const void* dy;
  const int32_t* indices;

  KERNELGATE_DEVICE Loaded Load(int64_t at) const {
    return {static_cast<const Vector*>(dy)[at], Indices<kWidth>::Load(indices, at)};
  }
  KERNELGATE_DEVICE Vector GradientAt(const Loaded& loaded, uint32_t pixel) const {
    constexpr uint32_t kElement = ~0U >> (32 - Vector::kElementBits);
    Vector gradient = loaded.gradients;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const uint32_t others = ~(kElement << i % Vector::kPerWord * Vector::kElementBits);
      if (loaded.argmax[i] != pixel) gradient.words[i / Vector::kPerWord] &= others;
    }
    return gradient;
  }
};

template <class Unpool>
__global__ void __launch_bounds__(kThreads)
    ScatterKernel(Batch batch, ScatterPlan plan, Unpool unpool, void* dx) {
  using Vector = typename Unpool::Vector;
  uint32_t rest = GlobalThreadIndex();
  if (rest >= batch.threads) return;
  const uint32_t vector = plan.vectors.DivMod(rest);
  int begin[kWindowAxes], end[kWindowAxes], window_end[kWindowAxes];
  uint32_t window = 0;
  uint32_t pitch = 1;
  bool covered = true;
#pragma unroll
  for (int i = kWindowAxes - 1; i >= 0; --i) {
    const ScatterPlan::Along& along = plan.along[i];
    const int start = static_cast<int>(along.tiles.DivMod(rest)) * along.tile_pixels + along.origin;
    const int nearest = min(static_cast<int>(along.axis.stride.Quotient(start + along.axis.pad)),
                            along.axis.windows - 1);
    begin[i] = max(start, 0);
    end[i] = min(start + along.tile_pixels, along.axis.pixels);
    window_end[i] = along.axis.Pixel(nearest, 0) + along.axis.taps;
    covered = covered && begin[i] < window_end[i];
    window += nearest * pitch;
    pitch *= along.axis.windows;
  }

  const int64_t image = batch.first_image + rest;
  const int64_t vectors = plan.vectors.value();
  typename Unpool::Loaded loaded = {};
  if (covered) loaded = unpool.Load(image * plan.input_vectors + window * vectors + vector);
  Vector* to = static_cast<Vector*>(dx) + image * plan.output_vectors + vector;
#pragma unroll 1
  for (int d = begin[0]; d < end[0]; ++d) {
#pragma unroll 1
    for (int h = begin[1]; h < end[1]; ++h) {
#pragma unroll 1
      for (int w = begin[2]; w < end[2]; ++w) {
        const uint32_t pixel = (d * plan.along[1].axis.pixels + h) * plan.along[2].axis.pixels + w;
        const bool inside = d < window_end[0] && h < window_end[1] && w < window_end[2];
        to[pixel * vectors] = inside ? unpool.GradientAt(loaded, pixel) : Vector{};
      }
    }
  }
}

template <class Unpool>
LaunchStatus Scatter(const WindowGeometry& geometry, const Unpool& unpool, void* dx,
                     Stream stream) {
  if (geometry.channels / Unpool::kWidth > Divisor::kMax) return TooManyThreads();
  const ScatterPlan plan = PlanScatter(geometry, Unpool::kWidth);
  return LaunchBatches(ScatterKernel<Unpool>, geometry.images, plan.threads, stream, plan, unpool,
                       dx);
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_SCATTER_H_
