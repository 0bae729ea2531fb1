#include <cstdint>
#include <optional>

#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

constexpr float kEpsilon = 1e-4f;

struct RowStatistics {
  Bounded mean;
  Bounded inverse_deviation;
};

RowStatistics StatisticsOf(const Tensor& x, int64_t row) {
  const int64_t n = x.shape()[1];
  const auto count = static_cast<double>(n);
  const Bounded mean = Sum(n, [&](int64_t j) { return x(row, j); }) / count;
  const Bounded squares = Sum(n, [&](int64_t j) {
    const Bounded centred = x(row, j) - mean;
    return centred * centred;
  });
  return {mean, 1.0 / Sqrt(squares / count + kEpsilon)};
}

void DefineLayerNorm(const Params& p, Problem& q) {
  const DType type = p.type();
  const int64_t m = p["m"], n = p["n"], stride = p["stride"] != 0 ? p["stride"] : n;
  if (n == 0) return q.Invalid("n is 0, and an empty row has no mean");
  const TensorOptions rows = {.strides = {stride, 1}, .misalign = p["misalign"]};
  const Tensor x = q.In("x", type, {m, n}, rows);
  const Tensor gamma = q.In("gamma", type, {n}, {.misalign = p["misalign"]});
  const Tensor beta = q.In("beta", type, {n}, {.misalign = p["misalign"]});
  const Tensor y = q.Out("y", type, {m, n}, rows);
  q.ExpectSlices(y, {1}, [=](const Slice& row) {
    return [=, of = StatisticsOf(x, row[0][0])](const Index& i) {
      return (x(i) - of.mean) * of.inverse_deviation * gamma(i[1]) + beta(i[1]);
    };
  });

  std::optional<Tensor> mean, inverse_deviation;
  if (p["save"] != 0) {
    mean = q.Out("mean", kF32, {m});
    inverse_deviation = q.Out("inverse_deviation", kF32, {m});
    q.Expect(*mean, [=](const Index& i) { return StatisticsOf(x, i[0]).mean; });
    q.Expect(*inverse_deviation,
             [=](const Index& i) { return StatisticsOf(x, i[0]).inverse_deviation; });
  }

  const auto reciprocal =
      p.variant() == "fast" ? kernels::Reciprocal::kFast : kernels::Reciprocal::kExact;
  q.Launch([=](Stream stream) {
    return kernels::LayerNormForward(
        {.type = type,
         .m = m,
         .n = n,
         .x = x.device(),
         .x_stride = stride,
         .gamma = gamma.device(),
         .beta = beta.device(),
         .y = y.device(),
         .y_stride = stride,
         .mean = mean ? mean->device<float>() : nullptr,
         .inverse_deviation = inverse_deviation ? inverse_deviation->device<float>() : nullptr,
         .epsilon = kEpsilon,
         .reciprocal = reciprocal},
        stream);
  });

  // E[x^2] - E[x]^2 loses the variance to a large mean. Each type gets one that leaves some spread.
  const double large = type == kF32 ? 1000 : type == kF16 ? 256 : 64;
  q.Stress("large mean", x, [=](const Index&, double random) { return large + random; });
  q.Stress("constant rows", x,
           [](const Index& i, double) { return 0.3 * static_cast<double>(i[0] % 7 - 2); });
  // Uniform rows look alike all along, which would hide a part left out of the statistics.
  q.Stress("uneven rows", x, [=](const Index& i, double random) {
    const double along = static_cast<double>(i[1]) / static_cast<double>(n);
    return (i[1] == n - 1 ? 100 : 4 * along * along) + random * static_cast<double>(1 + i[0] % 3);
  });
}

KERNELGATE_OP(layernorm_fwd) {
  op.Doc(
      "y = (x - mean) / sqrt(variance + 1e-4) * gamma + beta, over each row. The variants "
      "compute reciprocals exactly, or with the hardware's approximation.");
  op.Types({kF32, kF16, kBF16})
      .Size("m", "rows")
      .Size("n", "length of each row")
      .Size("stride", "from one row to the next; 0 is packed", 0)
      .Size("misalign", "elements by which each tensor starts off an aligned address", 0)
      .Size("save", "1 also writes each row's mean and inverse deviation", 0);
  op.Variants({"exact", "fast"});

  op.Test("m=9 n=1,7,64,250,1024,4099 save=1").Test("m=0,1,300 n=40 variant=exact");
  op.Test("m=3 n=4096,20000,40000,40001 variant=exact");
  op.Test("m=5 n=100,1000 stride=1008,1011 variant=exact").Test("m=5 n=512 misalign=1");
  // Clusters of each size, then rows that no cluster holds.
  op.GpuTest("m=3 n=65536,131072 save=1");
  op.GpuTest("m=2 n=262144,524288,1048576,524281 dtype=f16 variant=exact");
  op.GpuTest("m=600 n=256,4096 dtype=f16 variant=exact");
  // Past 2^31 elements and 2^32 bytes.
  op.GpuTest("m=32800 n=65536 dtype=f16 variant=exact");

  op.Perf("m=1024 n=8192,16384,32768,65536,131072,262144,524288 dtype=f16 variant=exact");
  op.Perf("m=1024 n=8192,65536 dtype=f16 variant=fast");
  op.Perf("m=1024 n=65536 dtype=bf16,f32 variant=exact");
  op.Perf("m=4096 n=4096 dtype=f16,f32 variant=exact");
  op.Counted("m=16 n=256,8192").Counted("m=2 n=262144 dtype=f16 variant=exact");
  op.Define(DefineLayerNorm);
}

}  // namespace
}  // namespace kernelgate
