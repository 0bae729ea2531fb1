// im2col and col2im convert between images and a matrix with a row for each window.
#ifndef KERNELGATE_KERNELS_WINDOW_COLUMNS_H_
#define KERNELGATE_KERNELS_WINDOW_COLUMNS_H_

#include <cstdint>

#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// The images are [image][pixel][group][channel] and the columns are
// [image][window][group][tap][channel]. Groups that lie outermost in memory are just more images.
struct ColumnsArgs {
  // The type is f32, f16, bf16, i8 or f8.
  DType type = kF32;
  // The geometry's channels are those of one group.
  WindowGeometry geometry;
  int64_t groups = 1;
  // The two tensors must not overlap.
  const void* from = nullptr;
  void* to = nullptr;
};

// Taps in the padding become zeros.
LaunchStatus ImageToColumns(const ColumnsArgs& args, Stream stream);

// Each pixel becomes the sum of the taps that lie on it, made in f32 without atomics and rounded
// once. i8 and f8 saturate.
LaunchStatus ColumnsToImage(const ColumnsArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_WINDOW_COLUMNS_H_
