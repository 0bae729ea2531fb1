// Computes softmax over any set of axes of a strided tensor.
//
// This is the online softmax: one pass finds each row's maximum and its sum of exponentials
// together, and a second writes the output. softmax.hip holds only that arithmetic, as an op of the
// row kernels. ../rows/README.md describes the tiling.

#ifndef KERNELGATE_KERNELS_SOFTMAX_SOFTMAX_H_
#define KERNELGATE_KERNELS_SOFTMAX_SOFTMAX_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

inline constexpr int kMaxSoftmaxRank = 6;

// In i8, x holds whole logits and this value of y stands for 1. Results round and saturate.
inline constexpr int kSoftmaxIntegerOne = 127;

// y = alpha * exp(x - max) / sum(exp(x - max)) + beta * y, computed in f32 with the hardware's
// exp2. Where all of the reduced values are -inf, or one is +inf or NaN, every result is NaN.
struct SoftmaxArgs {
  // x and y are f32, f16, bf16 or i8.
  DType type = kF32;
  int rank = 0;
  int64_t extents[kMaxSoftmaxRank] = {};
  // Bit i is set if the maximum and the sum run over axis i.
  uint32_t axes = 0;
  // Strides are in elements, and not negative. No two elements of y may share an address.
  const void* x = nullptr;
  int64_t x_strides[kMaxSoftmaxRank] = {};
  void* y = nullptr;
  int64_t y_strides[kMaxSoftmaxRank] = {};
  float alpha = 1;
  // If beta is 0, y is not read.
  float beta = 0;
  // The workspace has at least SoftmaxWorkspaceBytes(), is aligned to 16 bytes, and may hold
  // anything.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// A workspace size is for the current device, and is often 0. The pointers may still be null.
int64_t SoftmaxWorkspaceBytes(const SoftmaxArgs& args);

LaunchStatus Softmax(const SoftmaxArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_SOFTMAX_SOFTMAX_H_
