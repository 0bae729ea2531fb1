// Computes pooling over 1 to 3 dimensions, and its gradients.
#ifndef KERNELGATE_KERNELS_WINDOW_POOL_H_
#define KERNELGATE_KERNELS_WINDOW_POOL_H_

#include <cstdint>

#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

enum class Pooling {
  // Padding takes no part. NaN beats every number, and of equals the first in memory wins. A window
  // that lies wholly in the padding gives -inf, or the type's lowest value, and the index -1.
  kMax,
  // Padding counts as zeros: the divisor is always the number of taps.
  kMean,
  kSum,
};

// Sums are made in f32 and rounded once, to nearest even. i8 and f8 saturate.
struct PoolArgs {
  // The type is f32, f16, bf16, i8 or f8.
  DType type = kF32;
  Pooling pooling = Pooling::kMax;
  WindowGeometry geometry;
  // Forward, `from` is x, [image][pixel][channel], and `to` is y, [image][window][channel].
  // Backward, `from` is dy and `to` is dx. They must not overlap.
  const void* from = nullptr;
  void* to = nullptr;
  // With kMax, this is shaped like y and holds the pixel of each maximum, as (d * height + h) *
  // width + w. The forward pass writes it unless it is null, and the backward pass reads it.
  int32_t* indices = nullptr;
};

LaunchStatus PoolForward(const PoolArgs& args, Stream stream);

// Writes all of dx, without atomics. An index that is not one of its own window's pixels passes no
// gradient on.
LaunchStatus PoolBackward(const PoolArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_WINDOW_POOL_H_
