// Holds the element-wise steps between a model's products. They take f32 or f16, and compute in
// f32.
#ifndef KERNELGATE_KERNELS_LAYERS_POINTWISE_H_
#define KERNELGATE_KERNELS_LAYERS_POINTWISE_H_

#include <cstdint>

#include "kernelgate/kernels/layers/epilogue.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::layers {

// kGelu is by erf, and ignores b. kGeluGradient is gelu'(a) b.
enum class Pairwise { kAdd, kGelu, kGeluGradient };

// y[m][n] = function(a, b), on packed matrices. Every row is whole vectors of 16 bytes.
struct PairwiseArgs {
  DType type = kF16;
  Pairwise function = Pairwise::kAdd;
  int64_t m = 0;
  int64_t n = 0;
  const void* a = nullptr;
  const void* b = nullptr;
  void* y = nullptr;
};
LaunchStatus MapPairs(const PairwiseArgs& args, Stream stream);

// y = epilogue(x * gate), packed as [image][pixel][channel].
struct ChannelArgs {
  DType type = kF32;
  int64_t images = 0;
  int64_t pixels = 0;
  int64_t channels = 0;
  const void* x = nullptr;
  // The gate is [image][channel], and may be null.
  const void* gate = nullptr;
  void* y = nullptr;
  Epilogue epilogue = {};
};
LaunchStatus MapChannels(const ChannelArgs& args, Stream stream);

}  // namespace kernelgate::kernels::layers

#endif  // KERNELGATE_KERNELS_LAYERS_POINTWISE_H_
