#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "kernelgate/kernels/random/random.h"
#include "kernelgate/ops/reduce/axes.h"
#include "kernelgate/runtime/device.h"
#include "kernelgate/testing/op.h"
#include "kernelgate/testing/spec/encoding.h"

namespace kernelgate {
namespace {

using kernels::Distribution;
using kernels::RandomArgs;

// This is Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as
// 1, 2, 3".
constexpr uint32_t WordOf(uint64_t seed, uint64_t number, uint64_t series = 0) {
  constexpr uint64_t kWord = uint64_t{1} << 32;
  std::array<uint64_t, 4> x = {number / 4 % kWord, number / 4 / kWord, series, 0};
  std::array<uint64_t, 2> key = {seed % kWord, seed / kWord};
  for (int round = 0; round < 10; ++round) {
    const uint64_t p = 0xD2511F53 * x[0], r = 0xCD9E8D57 * x[2];
    x = {r / kWord ^ key[0] ^ x[1], r % kWord, p / kWord ^ key[1] ^ x[3], p % kWord};
    key = {(key[0] + 0x9E3779B9) % kWord, (key[1] + 0xBB67AE85) % kWord};
  }
  return static_cast<uint32_t>(x[number % 4]);
}
// This is the authors' known answer for a key and a counter of zeros.
static_assert(WordOf(0, 0) == 0x6627e8d5 && WordOf(0, 3) == 0x9b00dbd8);

int FractionBits(const RandomArgs& args) {
  return args.distribution == Distribution::kUniform ? InfoOf(args.type).mantissa_bits + 1 : 24;
}

double FractionAt(const RandomArgs& args, int64_t number) {
  const auto half_word = [&](int series) {
    return (WordOf(args.seed, number / 2, series) >> number % 2 * 16) % 65536;
  };
  const double draw = args.type == kF32 ? WordOf(args.seed, number) * 0x1p-32
                                        : half_word(0) * 0x1p-16 + half_word(1) * 0x1p-32;
  const int bits = FractionBits(args);
  return std::ldexp(std::floor(std::ldexp(draw, bits)), -bits);
}

// Returns the fractions that give a normal pair its radius and angle.
std::array<double, 2> PolarFractions(const RandomArgs& args, int64_t first) {
  if (args.type == kF32) return {FractionAt(args, first), FractionAt(args, first + 1)};
  const uint32_t word = WordOf(args.seed, first / 2);
  return {(word >> 8) * 0x1p-24, (word * 0x9E3779B9 >> 8) * 0x1p-24};
}

Bounded ValueAt(const RandomArgs& args, int64_t number) {
  if (args.distribution == Distribution::kBernoulli)
    return FractionAt(args, number) < args.a ? 1 : 0;
  if (args.distribution == Distribution::kUniform)
    return args.a + (Bounded(args.b) - args.a) * FractionAt(args, number);
  const int64_t first = number - number % 2;
  const auto [outward, around] = PolarFractions(args, first);
  const double angle = 2 * std::numbers::pi * (around - 0.5);
  // The fast sine and cosine are within 5e-7, and so is the angle.
  const Bounded turn(number == first ? std::cos(angle) : std::sin(angle), 1e-6);
  return args.a + args.b * Sqrt(Abs(-2 * Log(1 - outward))) * turn;
}

// The test of the distribution knows nothing of the generator. It counts the values that are at
// most each of these thresholds, then the pairs at each of these distances that both are.
constexpr int kThresholds = 12;
constexpr int64_t kDistances[] = {0, 1, 2, 8, 1024};

double Threshold(const RandomArgs& args, int64_t i) {
  const double share = (static_cast<double>(i) + 0.5) / kThresholds;
  if (args.distribution == Distribution::kNormal) return args.a + args.b * (6 * share - 3);
  return args.distribution == Distribution::kUniform ? args.a + (args.b - args.a) * share
                                                     : 1.5 * share - 0.25;
}

double Probability(const RandomArgs& args, double x) {
  if (args.distribution == Distribution::kBernoulli) return x < 0 ? 0 : x < 1 ? 1 - args.a : 1;
  if (args.distribution == Distribution::kUniform)
    return std::clamp((x - args.a) / (args.b - args.a), 0.0, 1.0);
  return std::erfc((args.a - x) / args.b / std::numbers::sqrt2) / 2;
}

// The bound is five standard deviations, plus what rounding to the type can change.
Bounded ExpectedShare(const RandomArgs& args, int64_t distance, double threshold) {
  const int power = distance == 0 ? 1 : 2;
  const double spacing = testing::Spacing(args.type, std::abs(threshold));
  const double p = Probability(args, threshold), share = std::pow(p, power);
  const double moved = Probability(args, threshold + spacing) -
                       Probability(args, threshold - spacing) + std::ldexp(1, -FractionBits(args));
  // Pairs overlap, which adds to their variance.
  const double variance = share * (1 - share) + (distance == 0 ? 0 : 2 * share * p * (1 - p));
  const auto samples = static_cast<double>(args.count - distance);
  return {share, 5 * std::sqrt(variance / samples) + 5 / samples + power * moved};
}

LaunchStatus CountShares(const RandomArgs& args, const Tensor& shares, Stream stream) {
  const int size = SizeOf(args.type);
  std::vector<char> bytes(args.count * size);
  if (!runtime::CopyToHost(bytes.data(), args.y, std::ssize(bytes), stream).ok())
    return {LaunchStatus::kRuntimeError, "y cannot be copied to the host"};
  std::vector<double> values(args.count), counted;
  for (int64_t i = 0; i < args.count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * size], size);
    values[i] = testing::Decode(args.type, bits);
  }
  for (const int64_t distance : kDistances) {
    for (int i = 0; i < kThresholds; ++i) {
      const double threshold = Threshold(args, i);
      int64_t count = 0;
      for (int64_t j = distance; j < args.count; ++j)
        count += int{values[j] <= threshold && values[j - distance] <= threshold};
      counted.push_back(static_cast<double>(count) / static_cast<double>(args.count - distance));
    }
  }
  if (runtime::CopyToDevice(shares.device(), counted.data(), 8 * std::ssize(counted), stream).ok())
    return LaunchStatus::Ok();
  return {LaunchStatus::kRuntimeError, "the shares cannot be copied to the device"};
}

void DefineRandomFill(const Params& p, Problem& q) {
  const std::string& name = p.Choice("distribution");
  RandomArgs args = {.type = p.type(),
                     .distribution = name == "uniform"  ? Distribution::kUniform
                                     : name == "normal" ? Distribution::kNormal
                                                        : Distribution::kBernoulli,
                     .a = static_cast<float>(p.Real("a")),
                     .b = static_cast<float>(p.Real("b")),
                     .seed = static_cast<uint64_t>(p["key"]),
                     .count = CountOf(p.List("shape"))};
  const Tensor y = q.Out("y", args.type, {args.count}, {.misalign = p["misalign"]});
  q.Expect(y, [=](const Index& i) { return ValueAt(args, i[0]); });
  std::optional<Tensor> shares;
  if (p["statistics"] != 0) {
    if (args.count < 8192) return q.Invalid("statistics need 8192 values or more");
    if (name != "bernoulli" && args.b == (name == "uniform" ? args.a : 0))
      return q.Invalid("statistics need values that are not all the same");
    shares = q.Out("shares", kF64, {std::ssize(kDistances), kThresholds});
    q.Expect(*shares, [=](const Index& i) {
      return ExpectedShare(args, kDistances[i[0]], Threshold(args, i[1]));
    });
  }
  q.Launch([=](Stream stream) mutable {
    args.y = y.device();
    const LaunchStatus status = kernels::RandomFill(args, stream);
    return status.ok() && shares ? CountShares(args, *shares, stream) : status;
  });
}

KERNELGATE_OP(random_fill) {
  op.Doc("Fills y with random values, which depend on the key and their positions alone.");
  op.Types({kF16, kF32, kBF16})
      .Choice("distribution", {"uniform", "bernoulli", "normal"})
      .List("shape", "of y")
      .Real("a", "the low end, the probability of 1, or the mean", 0)
      .Real("b", "the high end, or the standard deviation", 1)
      .Size("key", "the generator's seed", 1)
      .Size("statistics", "1 also holds y, and pairs of its values, to the distribution", 0)
      .Size("misalign", "elements by which y starts off an aligned address", 0);

  for (const std::string how : {" distribution=uniform a=5 b=12", " distribution=bernoulli a=0.45",
                                " distribution=normal a=10 b=5"}) {
    op.Test("shape=301 key=81985529216486895" + how);
    op.Test("shape=20000 statistics=1 dtype=f16" + how);
    // These give each thread several vectors, on the emulator and then on a GPU.
    op.Test("shape=70001 misalign=0,1 dtype=f16" + how);
    op.GpuTest("shape=9000001 misalign=0,1 dtype=f16" + how);
    op.GpuTest("shape=1000001 statistics=1 dtype=f16,f32" + how);
    op.Suite("burn", "dtype=f16 shape=1x512x512,1x2048x2048" + how, Cache::kHot);
    op.Full("dtype=f16,f32 shape=16x2048x2048" + how);
  }
  op.Test("shape=0,1,99 misalign=0,1 dtype=f16 distribution=uniform");
  // The probabilities are the fractions of elements 6 and 11, and the next ones up, so the last of
  // 24 bits decides.
  op.Test("shape=16 distribution=bernoulli a=0.664668858,0.664668918,0.874114037,0.874114096");
  op.Test("shape=99 distribution=bernoulli a=0,1 dtype=f16");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=2147484001 dtype=f16 distribution=uniform");

  const std::string plain = "dtype=f16 distribution=uniform shape=";
  op.Suite("burn", plain + "1x256x256,1x512x512,4x512x512,16x512x512,1x2048x2048", Cache::kHot);
  op.Suite("burn", plain + "4x2048x2048,16x2048x2048");
  op.Counted(plain + "16x1024");
  op.Define(DefineRandomFill);
}

}  // namespace
}  // namespace kernelgate
