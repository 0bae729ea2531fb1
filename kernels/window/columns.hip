#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/copy/copy.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/batches.h"
#include "kernelgate/kernels/window/channels.h"
#include "kernelgate/kernels/window/columns.h"
#include "kernelgate/kernels/window/sums.h"
#include "kernelgate/kernels/words.h"

namespace kernelgate::kernels {
namespace window {
namespace {

// A thread fills one column in this many rows of the matrix, so that it finds its tap only once.
constexpr int kRowsPerThread = 4;

struct Im2colPlan {
  Axis axes[kWindowAxes];
  Divisor taps[kWindowAxes];
  Divisor windows[kWindowAxes];
  // These count the vectors in one group's channels, and in one row of the matrix.
  Divisor vectors;
  Divisor row_vectors;
  // This counts the sets of kRowsPerThread rows in one image.
  Divisor row_tiles;
  uint32_t rows = 0;
  uint32_t pixel_vectors = 0;
  int64_t image_vectors = 0;
};

template <class Vector>
__global__ void __launch_bounds__(kThreads)
    Im2colKernel(Batch batch, Im2colPlan plan, const Vector* images, Vector* columns) {
  uint32_t rest = GlobalThreadIndex();
  if (rest >= batch.threads) return;
  const uint32_t column = plan.row_vectors.DivMod(rest);
  const uint32_t first_row = plan.row_tiles.DivMod(rest) * kRowsPerThread;
  const int64_t image = batch.first_image + rest;

  uint32_t group = column;
  const uint32_t vector = plan.vectors.DivMod(group);
  uint32_t tap[kWindowAxes];
#pragma unroll
  for (int i = kWindowAxes - 1; i >= 0; --i) tap[i] = plan.taps[i].DivMod(group);
  const Vector* from = images + image * plan.image_vectors + group * plan.vectors.value() + vector;

  Vector vectors[kRowsPerThread] = {};
#pragma unroll
  for (int j = 0; j < kRowsPerThread; ++j) {
    uint32_t window[kWindowAxes] = {first_row + j};
    bool inside = window[0] < plan.rows;
    window[2] = plan.windows[2].DivMod(window[0]);
    window[1] = plan.windows[1].DivMod(window[0]);
    uint32_t pixel = 0;
#pragma unroll
    for (int i = 0; i < kWindowAxes; ++i) {
      // A negative coordinate wraps around, so one comparison checks both ends.
      const uint32_t along = plan.axes[i].Pixel(window[i], tap[i]);
      inside = inside && along < static_cast<uint32_t>(plan.axes[i].pixels);
      pixel = pixel * plan.axes[i].pixels + along;
    }
    if (inside) vectors[j] = from[int64_t{pixel} * plan.pixel_vectors];
  }
  const int64_t row_vectors = plan.row_vectors.value();
  Vector* to = columns + (image * plan.rows + first_row) * row_vectors + column;
#pragma unroll
  for (int j = 0; j < kRowsPerThread; ++j) {
    if (first_row + j < plan.rows) to[j * row_vectors] = vectors[j];
  }
}

template <class Vector>
LaunchStatus Im2col(const ColumnsArgs& args, Stream stream) {
  const WindowGeometry& geometry = args.geometry;
  const int64_t vectors = geometry.channels * SizeOf(args.type) / Vector::kBytes;
  const int64_t row_vectors = args.groups * geometry.Taps() * vectors;
  if (row_vectors > Divisor::kMax) return TooManyThreads();
  const int64_t row_tiles = CeilDiv(geometry.Windows(), kRowsPerThread);
  Im2colPlan plan;
  for (int i = 0; i < kWindowAxes; ++i) {
    plan.axes[i] = Axis(geometry.axes[i]);
    plan.taps[i] = Divisor(plan.axes[i].taps);
    plan.windows[i] = Divisor(plan.axes[i].windows);
  }
  plan.vectors = Divisor(vectors);
  plan.row_vectors = Divisor(row_vectors);
  plan.row_tiles = Divisor(row_tiles);
  plan.rows = static_cast<uint32_t>(geometry.Windows());
  plan.pixel_vectors = static_cast<uint32_t>(args.groups * vectors);
  plan.image_vectors = geometry.Pixels() * plan.pixel_vectors;
  return LaunchBatches(Im2colKernel<Vector>, geometry.images, row_tiles * row_vectors, stream, plan,
                       static_cast<const Vector*>(args.from), static_cast<Vector*>(args.to));
}

bool IsEmpty(const ColumnsArgs& args) {
  return args.geometry.images == 0 || args.geometry.channels == 0 || args.groups == 0;
}

LaunchStatus Check(const ColumnsArgs& args) {
  const WindowGeometry& geometry = args.geometry;
  if (const LaunchStatus status = CheckElementType(args.type); !status.ok()) return status;
  if (const LaunchStatus status = CheckWindows(geometry); !status.ok()) return status;
  if (args.groups < 0) return LaunchStatus::InvalidArgument("columns: groups must not be negative");
  if (IsEmpty(args)) return LaunchStatus::Ok();
  const int64_t positions = std::max(geometry.Pixels(), geometry.Windows() * geometry.Taps());
  if (args.groups > Divisor::kMax / positions) {
    return LaunchStatus::Unsupported("columns: one image has 2^31 taps or more, over all groups");
  }
  if (!ProductFits(geometry.images * geometry.channels, args.groups * positions)) {
    return LaunchStatus::InvalidArgument("columns: a tensor has more than 2^48 elements");
  }
  if (!AreElementPointers({args.from, args.to}, SizeOf(args.type))) {
    return LaunchStatus::InvalidArgument(
        "columns: a tensor is null, or not aligned to its elements");
  }
  return LaunchStatus::Ok();
}

// Returns whether the matrix equals the images, as it does for most 1 x 1 convolutions.
bool IsCopy(const WindowGeometry& geometry) {
  for (const WindowAxis& axis : geometry.axes) {
    if (axis.taps > 1 || axis.stride > 1 || axis.pad_before > 0 || axis.pad_after > 0) return false;
  }
  return true;
}

LaunchStatus CopyImages(const ColumnsArgs& args, Stream stream) {
  const WindowGeometry& geometry = args.geometry;
  const int64_t elements = geometry.images * geometry.Pixels() * args.groups * geometry.channels;
  return Copy(args.to, args.from, elements * SizeOf(args.type), stream);
}

}  // namespace
}  // namespace window

LaunchStatus ImageToColumns(const ColumnsArgs& args, Stream stream) {
  const LaunchStatus status = window::Check(args);
  if (!status.ok() || window::IsEmpty(args)) return status;
  if (window::IsCopy(args.geometry)) return window::CopyImages(args, stream);
  const auto fits = [&](int bytes) {
    return args.geometry.channels * SizeOf(args.type) % bytes == 0 &&
           AreElementPointers({args.from, args.to}, bytes);
  };
  if (fits(device::kVectorBytes)) return window::Im2col<device::Vector<uint32_t>>(args, stream);
  return WithWordOfSize(
      fits(4)   ? 4
      : fits(2) ? 2
                : 1,
      [&](auto word) { return window::Im2col<device::Vector<decltype(word), 1>>(args, stream); });
}

LaunchStatus ColumnsToImage(const ColumnsArgs& args, Stream stream) {
  const LaunchStatus status = window::Check(args);
  if (!status.ok() || window::IsEmpty(args)) return status;
  if (window::IsCopy(args.geometry)) return window::CopyImages(args, stream);
  return window::GatherSums(
      args.geometry,
      {args.type, window::Source::kTaps, args.groups, /*divisor=*/1, args.from, args.to}, stream);
}

}  // namespace kernelgate::kernels
