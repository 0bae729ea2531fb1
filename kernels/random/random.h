// Fills a tensor with random values.
//
// The bits come from Philox4x32-10. Its key is the seed, and its counter is the index of a 16-byte
// vector of the output. The bits depend on nothing else, so every device makes the same values, up
// to the rounding of kNormal's functions. In random.hip, a thread generates and stores up to 8
// vectors; start at Draw().
#ifndef KERNELGATE_KERNELS_RANDOM_RANDOM_H_
#define KERNELGATE_KERNELS_RANDOM_RANDOM_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// Each element gets a uniform fraction in [0, 1). A 32-bit element takes one word of Philox's
// output, and its fraction is the top 24 bits over 2^24. A 16-bit element takes half a word, the
// low half first.
enum class Distribution {
  // The value is a + (b - a) * fraction, which only rounding can bring to b. A 16-bit element's
  // fraction has as many bits as the type's significand.
  kUniform,
  // The value is 1 if the fraction is below a, and otherwise 0. A 16-bit element's fraction has 24
  // bits too: the last 8 are the top of the same half word in a second subsequence, whose counters
  // are larger by 2^64.
  kBernoulli,
  // The values have mean a and standard deviation b, and come in pairs from the Box-Muller
  // transform. A 16-bit pair has one word, which gives the radius. 0x9e3779b9 times that word gives
  // the angle.
  kNormal,
};

struct RandomArgs {
  // The type is f32, f16 or bf16.
  DType type = kF32;
  Distribution distribution = Distribution::kUniform;
  float a = 0;
  float b = 1;
  uint64_t seed = 0;
  int64_t count = 0;
  void* y = nullptr;
};

LaunchStatus RandomFill(const RandomArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_RANDOM_RANDOM_H_
