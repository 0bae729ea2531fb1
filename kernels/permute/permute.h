// Copies a tensor from one layout to another, and can scale it on the way.
#ifndef KERNELGATE_KERNELS_PERMUTE_PERMUTE_H_
#define KERNELGATE_KERNELS_PERMUTE_PERMUTE_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

inline constexpr int kMaxPermuteRank = 6;

// y = scale * x, element by element. x and y must not overlap.
struct PermuteArgs {
  // The type is f32, f16 or bf16. With a scale of 1, it may be any type of up to 4 bytes.
  DType type = kF32;
  int rank = 0;
  int64_t extents[kMaxPermuteRank] = {};
  // Strides are in elements, and not negative. No two elements of y may share an address.
  const void* x = nullptr;
  int64_t x_strides[kMaxPermuteRank] = {};
  void* y = nullptr;
  int64_t y_strides[kMaxPermuteRank] = {};
  // The product is made in f32. With 1, every bit is kept.
  float scale = 1;
};

LaunchStatus Permute(const PermuteArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_PERMUTE_PERMUTE_H_
