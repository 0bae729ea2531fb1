#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/window/depthwise.h"
#include "kernelgate/kernels/window/depthwise_pipelined.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels {
namespace {

using device::Divisor;

constexpr int kThreads = 128;
// A thread takes this many channels. The weights of a whole 16-bit vector would need 72 registers.
constexpr int kChannels = 4;

struct AxisParams {
  int pixels, windows, taps, stride, dilation, pad;

  explicit AxisParams(const WindowAxis& axis)
      : pixels(static_cast<int>(axis.pixels)),
        windows(static_cast<int>(axis.Windows())),
        taps(static_cast<int>(axis.taps)),
        stride(static_cast<int>(axis.stride)),
        dilation(static_cast<int>(axis.dilation)),
        pad(static_cast<int>(axis.pad_before)) {}

  KERNELGATE_DEVICE bool Has(int pixel) const {
    return static_cast<uint32_t>(pixel) < static_cast<uint32_t>(pixels);
  }
};

// A thread computes one vector of channels for a small tile of output pixels.
struct Plan {
  AxisParams rows, columns;
  Divisor vectors, tiles_across, tiles_down;
  uint32_t threads;
  const void* x;
  const void* w;
  void* y;
};

// Locates one thread's tile. Offsets within an image count vectors, and fit an int.
template <class Vector>
struct ThreadCoord {
  KERNELGATE_DEVICE ThreadCoord(const Plan& plan, uint32_t thread, int rows, int columns)
      : vectors(static_cast<int>(plan.vectors.value())) {
    const uint32_t vector = plan.vectors.DivMod(thread);
    column = static_cast<int>(plan.tiles_across.DivMod(thread)) * columns;
    row = static_cast<int>(plan.tiles_down.DivMod(thread)) * rows;
    top = row * plan.rows.stride - plan.rows.pad;
    left = column * plan.columns.stride - plan.columns.pad;
    const int64_t image = thread;
    x = static_cast<const Vector*>(plan.x) + vector +
        image * (plan.rows.pixels * plan.columns.pixels * vectors);
    w = static_cast<const Vector*>(plan.w) + vector;
    y = static_cast<Vector*>(plan.y) + vector +
        ((image * plan.rows.windows + row) * plan.columns.windows + column) * vectors;
  }

  KERNELGATE_DEVICE Vector Load(const Plan& plan, int down, int across) const {
    Vector pixel = {};
    if (plan.rows.Has(top + down) && plan.columns.Has(left + across))
      pixel = Vector::Load(x + ((top + down) * plan.columns.pixels + left + across) * vectors);
    return pixel;
  }

  int vectors, row, column, top, left;
  const Vector* x;
  const Vector* w;
  Vector* y;
};

template <class T, int kWidth>
__global__ void __launch_bounds__(kThreads) AnyFilterKernel(Plan plan) {
  using Vector = device::Vector<T, kWidth>;
  const uint32_t thread = blockIdx.x * kThreads + threadIdx.x;
  if (thread >= plan.threads) return;
  const ThreadCoord<Vector> coord(plan, thread, 1, 1);
  const Vector* w = coord.w;
  float sums[kWidth] = {};
  for (int r = 0; r < plan.rows.taps; ++r) {
    for (int s = 0; s < plan.columns.taps; ++s, w += coord.vectors) {
      const Vector pixel = coord.Load(plan, r * plan.rows.dilation, s * plan.columns.dilation);
      const Vector weight = Vector::Load(w);
#pragma unroll
      for (int c = 0; c < kWidth; ++c) sums[c] = fmaf(pixel[c], weight[c], sums[c]);
    }
  }
  Vector::From(sums).Store(coord.y);
}

template <class Vector, int kWidth>
KERNELGATE_DEVICE void Widen(const Vector& vector, float (&values)[kWidth]) {
#pragma unroll
  for (int c = 0; c < kWidth; ++c) values[c] = vector[c];
}

// This kernel takes a square filter with no dilation. The weights stay in registers, and each pixel
// is loaded once for all the outputs of the thread's tile.
template <class T, int kTaps, int kStride, int kRows, int kColumns>
__global__ void __launch_bounds__(kThreads) ThreadTileKernel(Plan plan) {
  using Vector = device::Vector<T, kChannels>;
  constexpr int kInputRows = (kRows - 1) * kStride + kTaps,
                kInputColumns = (kColumns - 1) * kStride + kTaps;
  const uint32_t thread = blockIdx.x * kThreads + threadIdx.x;
  if (thread >= plan.threads) return;
  const ThreadCoord<Vector> coord(plan, thread, kRows, kColumns);
  Vector pixels[kInputRows][kInputColumns];
#pragma unroll
  for (int i = 0; i < kInputRows * kInputColumns; ++i)
    pixels[i / kInputColumns][i % kInputColumns] =
        coord.Load(plan, i / kInputColumns, i % kInputColumns);
  // Each value is widened once, here and below. Left to nvcc, it is widened at every use.
  float weights[kTaps * kTaps][kChannels];
#pragma unroll
  for (int i = 0; i < kTaps * kTaps; ++i)
    Widen(Vector::Load(coord.w + i * coord.vectors), weights[i]);
  float sums[kRows][kColumns][kChannels] = {};
#pragma unroll
  for (int i = 0; i < kInputRows * kInputColumns; ++i) {
    float pixel[kChannels];
    Widen(pixels[i / kInputColumns][i % kInputColumns], pixel);
#pragma unroll
    for (int output = 0; output < kRows * kColumns; ++output) {
      const int row = output / kColumns, column = output % kColumns;
      const int r = i / kInputColumns - row * kStride, s = i % kInputColumns - column * kStride;
      if (r < 0 || r >= kTaps || s < 0 || s >= kTaps) continue;
      float (&sum)[kChannels] = sums[row][column];
#pragma unroll
      for (int c = 0; c < kChannels; ++c)
        sum[c] = fmaf(pixel[c], weights[r * kTaps + s][c], sum[c]);
    }
  }
#pragma unroll
  for (int output = 0; output < kRows * kColumns; ++output) {
    const int row = output / kColumns, column = output % kColumns;
    const Vector result = Vector::From(sums[row][column]);
    if (coord.row + row < plan.rows.windows && coord.column + column < plan.columns.windows)
      result.Store(coord.y + (row * plan.columns.windows + column) * coord.vectors);
  }
}

// Names a kernel, and the channels, rows and columns that each of its threads computes.
struct Choice {
  void (*kernel)(Plan);
  int width;
  int rows = 1;
  int columns = 1;
};

template <class T, int kTaps, int kStride, int kRows, int kColumns>
Choice ThreadTiles() {
  return {ThreadTileKernel<T, kTaps, kStride, kRows, kColumns>, kChannels, kRows, kColumns};
}

bool Fits(int64_t a, int64_t b) { return ProductFits(a, b) && a * b <= Divisor::kMax; }

bool OffsetsFit(const WindowGeometry& geometry, int width) {
  return Fits(geometry.channels / width,
              std::max({geometry.Pixels(), geometry.Windows(), geometry.Taps()}));
}

bool IsSquare(const WindowGeometry& geometry, int taps, int stride) {
  return std::all_of(geometry.axes + 1, geometry.axes + 3, [&](const WindowAxis& axis) {
    return axis.taps == taps && axis.stride == stride && axis.dilation == 1;
  });
}

template <class T>
Choice Choose(const DepthwiseArgs& args) {
  if (args.geometry.channels % kChannels != 0 ||
      !AreElementPointers({args.x, args.w, args.y}, kChannels * sizeof(T))) {
    return {AnyFilterKernel<T, 1>, 1};
  }
  const auto is = [&](int taps, int stride) { return IsSquare(args.geometry, taps, stride); };
  constexpr bool kIs16Bit = sizeof(T) == 2;
  if constexpr (kIs16Bit) {
    if (is(3, 1)) return ThreadTiles<T, 3, 1, 4, 2>();
    if (is(5, 1)) return ThreadTiles<T, 5, 1, 2, 2>();
  } else {
    if (is(3, 1)) return ThreadTiles<T, 3, 1, 4, 1>();
  }
  if (is(3, 2)) return ThreadTiles<T, 3, 2, 2, kIs16Bit ? 2 : 1>();
  return {AnyFilterKernel<T, kChannels>, kChannels};
}

LaunchStatus Launch(const Choice& choice, const DepthwiseArgs& args, Stream stream) {
  const WindowGeometry& geometry = args.geometry;
  const AxisParams rows(geometry.axes[1]), columns(geometry.axes[2]);
  const int64_t vectors = geometry.channels / choice.width;
  const int64_t down = CeilDiv(rows.windows, choice.rows);
  const int64_t across = CeilDiv(columns.windows, choice.columns);
  if (!OffsetsFit(geometry, choice.width) || !Fits(geometry.images, vectors * across * down)) {
    return LaunchStatus::Unsupported(
        "depthwise: an image and the filter must have under 2^31 vectors, and the batch under 2^31 "
        "threads");
  }
  const auto threads = static_cast<uint32_t>(geometry.images * vectors * across * down);
  const Plan plan = {rows,    columns, Divisor(vectors), Divisor(across), Divisor(down),
                     threads, args.x,  args.w,           args.y};
  return device::Launch(choice.kernel, {CeilDiv(threads, kThreads), kThreads}, stream, plan);
}

template <class T>
LaunchStatus DepthwiseOf(const DepthwiseArgs& args, Stream stream) {
  if (args.geometry.images == 0 || args.geometry.channels == 0) return LaunchStatus::Ok();
  if (!AreElementPointers({args.x, args.w, args.y}, sizeof(T))) {
    return LaunchStatus::InvalidArgument(
        "depthwise: a tensor is null, or not aligned to its elements");
  }
  if constexpr (sizeof(T) == 2) {
    for (const int taps : {3, 5}) {
      if (!IsSquare(args.geometry, taps, 1) || !OffsetsFit(args.geometry, 2)) continue;
      const auto launch =
          taps == 3 ? depthwise_pipelined::Launch<T, 3> : depthwise_pipelined::Launch<T, 5>;
      if (const auto rows = depthwise_pipelined::ChooseTileRows(args, taps))
        return launch(args, *rows, stream);
    }
  }
  return Launch(Choose<T>(args), args, stream);
}

}  // namespace

LaunchStatus DepthwiseConv(const DepthwiseArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckWindows(args.geometry); !status.ok()) return status;
  if (!args.geometry.IsFlat()) {
    return LaunchStatus::Unsupported("depthwise: there is no kernel for three dimensions");
  }
  return device::WithFloatType(
      args.type, [&](auto element) { return DepthwiseOf<decltype(element)>(args, stream); });
}

}  // namespace kernelgate::kernels
