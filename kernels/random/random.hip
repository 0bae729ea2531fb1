#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/random/random.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/fast_math.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels {
namespace {

constexpr int kThreads = 256;
// A thread generates up to this many vectors, as long as each compute unit gets enough blocks.
constexpr int kMaxSteps = 8;
constexpr int kMinBlocksPerCu = 4;
constexpr int kRounds = 10;
// This is 2^32 over the golden ratio, so the pairs (word, word * kGoldenStep) cover a square
// evenly. Splitting the word's bits would leave so few angles that values near the mean were
// missing.
constexpr uint32_t kGoldenStep = 0x9e3779b9;

// The host computes the keys, so that they are kernel arguments and cost no instruction.
struct RoundKeys {
  uint32_t words[kRounds][2];

  explicit RoundKeys(uint64_t seed) {
    for (uint32_t round = 0; round < kRounds; ++round) {
      words[round][0] = static_cast<uint32_t>(seed) + round * 0x9e3779b9;
      words[round][1] = static_cast<uint32_t>(seed >> 32) + round * 0xbb67ae85;
    }
  }
};

// Philox returns four words, which are also read as eight half words.
using PhiloxBlock = device::Vector<uint16_t>;

KERNELGATE_DEVICE PhiloxBlock Philox(const RoundKeys& keys, uint64_t block,
                                     uint32_t subsequence = 0) {
  auto a = static_cast<uint32_t>(block), b = static_cast<uint32_t>(block >> 32);
  uint32_t c = subsequence, d = 0;
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    const uint64_t first = uint64_t{a} * 0xd2511f53, second = uint64_t{c} * 0xcd9e8d57;
    a = static_cast<uint32_t>(second >> 32) ^ b ^ keys.words[round][0];
    b = static_cast<uint32_t>(second);
    c = static_cast<uint32_t>(first >> 32) ^ d ^ keys.words[round][1];
    d = static_cast<uint32_t>(first);
  }
  return {{a, b, c, d}};
}

KERNELGATE_DEVICE float Fraction(uint32_t word) { return static_cast<float>(word >> 8) * 0x1p-24f; }

// Returns the fraction in the top half of `word`. Placed in the mantissa of 1.0, it needs no
// conversion.
template <class T>
KERNELGATE_DEVICE float Fraction16(uint32_t word) {
  constexpr uint32_t kDigits = std::is_same_v<T, device::Half> ? 0x7ff000 : 0x7f8000;
  return device::BitCast<float>((word >> 9 & kDigits) | 0x3f800000) - 1;
}

// The top 16 of a fraction's 24 bits are compared first, and the low 8 are drawn only on a tie. The
// rest is in floats, because Philox keeps the integer pipeline busy.
KERNELGATE_DEVICE void Bernoulli16(float probability, const RoundKeys& keys, uint64_t vector,
                                   const PhiloxBlock& high, float (&values)[8]) {
  // These are the bits of 2^23 as a float, whose mantissa counts in ones.
  constexpr uint32_t kBias = 0x4b000000;
  const auto bound = static_cast<uint32_t>(ceilf(probability * 0x1p24f));
  float product = 1;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const uint32_t biased = __byte_perm(high.words[i / 2], kBias, i % 2 == 0 ? 0x7610 : 0x7632);
    const float margin =
        device::BitCast<float>(kBias + (bound >> 8)) - device::BitCast<float>(biased);
    values[i] = fminf(fmaxf(margin, 0), 1);
    product *= margin;
  }
  if (product != 0) return;
  const PhiloxBlock low = Philox(keys, vector, /*subsequence=*/1);
#pragma unroll
  for (int i = 0; i < 8; ++i) values[i] = (high.Bits(i) << 8 | low.Bits(i) >> 8) < bound ? 1 : 0;
}

KERNELGATE_DEVICE void NormalPair(const RandomArgs& args, uint32_t radius_bits, uint32_t angle_bits,
                                  float* pair) {
  constexpr float kSqrt2Ln2 = 1.177410023f;
  // The fast logarithm of a number just below 1 may be above 0.
  const float minus_log2 = fabsf(device::FastLog2(1 - Fraction(radius_bits)));
  const float radius = args.b * (kSqrt2Ln2 * device::FastSqrt(minus_log2));
  const float angle = 6.283185307f * (Fraction(angle_bits) - 0.5f);
  pair[0] = fmaf(radius, __cosf(angle), args.a);
  pair[1] = fmaf(radius, __sinf(angle), args.a);
}

// Turns one PhiloxBlock into one vector of values.
template <class T, Distribution kDistribution, int kWidth>
KERNELGATE_DEVICE void Draw(const RandomArgs& args, const RoundKeys& keys, uint64_t vector,
                            float (&values)[kWidth]) {
  const PhiloxBlock block = Philox(keys, vector);
  const uint32_t (&words)[4] = block.words;
  if constexpr (kDistribution == Distribution::kUniform) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const float fraction = kWidth == 4 ? Fraction(words[i % 4])
                                         : Fraction16<T>(words[i / 2] << (i % 2 == 0 ? 16 : 0));
      values[i] = fmaf(args.b - args.a, fraction, args.a);
    }
  } else if constexpr (kDistribution == Distribution::kBernoulli) {
    if constexpr (kWidth == 8) {
      Bernoulli16(args.a, keys, vector, block, values);
    } else {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) values[i] = Fraction(words[i]) < args.a ? 1 : 0;
    }
  } else {
#pragma unroll
    for (int i = 0; i < kWidth; i += 2) {
      if constexpr (kWidth == 8) {
        NormalPair(args, words[i / 2], words[i / 2] * kGoldenStep, values + i);
      } else {
        NormalPair(args, words[i], words[i + 1], values + i);
      }
    }
  }
}

// A thread block generates `vectors` vectors. That is a power of two, so their counters have the
// same high word.
template <class T, Distribution kDistribution>
__global__ void __launch_bounds__(kThreads)
    RandomKernel(RandomArgs args, RoundKeys keys, int vectors, bool aligned) {
  constexpr int kWidth = device::kVectorWidth<T>;
  const uint64_t first = blockIdx.x * static_cast<uint64_t>(vectors);
  const int count = ClampCount(args.count - static_cast<int64_t>(first) * kWidth, vectors * kWidth);
  T* y = static_cast<T*>(args.y) + first * kWidth;
  float values[kWidth];
  uint32_t vector = threadIdx.x;
#pragma unroll 1
  for (const uint32_t whole = aligned ? count / kWidth : 0; vector < whole; vector += kThreads) {
    Draw<T, kDistribution>(args, keys, first | vector, values);
    device::Vector<T>::From(values).Store(y + vector * kWidth);
  }
#pragma unroll 1
  for (; static_cast<int>(vector * kWidth) < count; vector += kThreads) {
    Draw<T, kDistribution>(args, keys, first | vector, values);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const float one[1] = {values[i]};
      const int at = static_cast<int>(vector * kWidth) + i;
      if (at < count) device::Vector<T, 1>::From(one).Store(y + at);
    }
  }
}

template <class T>
auto KernelFor(Distribution distribution) {
  using enum Distribution;
  if (distribution == kUniform) return RandomKernel<T, kUniform>;
  return distribution == kBernoulli ? RandomKernel<T, kBernoulli> : RandomKernel<T, kNormal>;
}

LaunchStatus CheckParameters(const RandomArgs& args) {
  const auto unless = [](bool sound, const char* why) {
    return sound ? LaunchStatus::Ok() : LaunchStatus::InvalidArgument(why);
  };
  if (args.distribution == Distribution::kBernoulli) {
    return unless(args.a >= 0 && args.a <= 1, "random: a probability must be from 0 to 1");
  }
  if (args.distribution == Distribution::kUniform) {
    return unless(std::isfinite(args.b - args.a) && args.a <= args.b,
                  "random: the range must be finite, and not end before it starts");
  }
  return unless(std::isfinite(args.a) && std::isfinite(args.b) && args.b >= 0,
                "random: the mean and the deviation must be finite, and the second not negative");
}

}  // namespace

LaunchStatus RandomFill(const RandomArgs& args, Stream stream) {
  if (args.count < 0 || args.count > kMaxElements) {
    return LaunchStatus::InvalidArgument("random: the count must be from 0 to 2^48");
  }
  if (const LaunchStatus status = CheckParameters(args); !status.ok()) return status;
  return device::WithFloatType(args.type, [&](auto element) {
    using T = decltype(element);
    if (args.count == 0) return LaunchStatus::Ok();
    if (!AreElementPointers({args.y}, sizeof(T))) {
      return LaunchStatus::InvalidArgument("random: y is null, or not aligned to its elements");
    }
    const int64_t all = CeilDiv(args.count, device::kVectorWidth<T>);
    const int64_t steps = all / kThreads / kMinBlocksPerCu / CurrentLaunchTarget().compute_units;
    const int vectors =
        kThreads *
        static_cast<int>(std::bit_floor<uint64_t>(std::clamp<int64_t>(steps, 1, kMaxSteps)));
    return device::Launch(KernelFor<T>(args.distribution), {CeilDiv(all, vectors), kThreads},
                          stream, args, RoundKeys(args.seed), vectors,
                          IsAligned(args.y, device::kVectorBytes));
  });
}

}  // namespace kernelgate::kernels
