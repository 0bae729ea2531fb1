// Holds the element-wise steps between a model's products. They take f32 or f16, and compute in
// f32.
#ifndef KERNELGATE_KERNELS_LAYERS_POINTWISE_H_
#define KERNELGATE_KERNELS_LAYERS_POINTWISE_H_

#include <cstdint>

#include "kernelgate/kernels/layers/epilogue.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::layers {

// kGelu is by erf, and ignores b. kGeluGradient is gelu'(a) b. kSwiGlu is silu(a) b.
enum class Pairwise { kAdd, kGelu, kGeluGradient, kSwiGlu };

// y[m][n] = function(a, b), where y is packed. Every row is whole vectors of 16 bytes.
struct PairwiseArgs {
  DType type = kF16;
  Pairwise function = Pairwise::kAdd;
  int64_t m = 0;
  int64_t n = 0;
  const void* a = nullptr;
  const void* b = nullptr;
  // This is the distance from one row of a or b to the next.
  int64_t stride = 0;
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

// Applies the rotary position embedding. It rotates channels i and i + head_size / 2 of each query
// and key by the token's angle i, and copies the values. x and y have the layout of
// AttentionArgs::qkv.
struct RotaryArgs {
  DType type = kF16;
  int64_t tokens = 0;
  int64_t groups = 0;
  int64_t queries = 0;
  int64_t head_size = 0;
  const void* x = nullptr;
  // The two tables are [token][head_size / 2].
  const float* cosines = nullptr;
  const float* sines = nullptr;
  void* y = nullptr;
};
LaunchStatus Rotate(const RotaryArgs& args, Stream stream);

}  // namespace kernelgate::kernels::layers

#endif  // KERNELGATE_KERNELS_LAYERS_POINTWISE_H_
