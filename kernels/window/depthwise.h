// Computes a depthwise convolution in two dimensions, where each channel has a filter of its own.
#ifndef KERNELGATE_KERNELS_WINDOW_DEPTHWISE_H_
#define KERNELGATE_KERNELS_WINDOW_DEPTHWISE_H_

#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// Sums are made in f32, and rounded once. The padding is zeros.
struct DepthwiseArgs {
  // The type is f32, f16 or bf16.
  DType type = kF16;
  // The depth axis must keep its defaults.
  WindowGeometry geometry;
  // x is [image][pixel][channel], w is [tap][channel], and y is [image][window][channel].
  const void* x = nullptr;
  const void* w = nullptr;
  void* y = nullptr;
};

LaunchStatus DepthwiseConv(const DepthwiseArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_WINDOW_DEPTHWISE_H_
