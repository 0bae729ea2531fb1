#include "kernelgate/ops/norm/batch.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

void DefineInference(const Params& p, Problem& q) {
  kernels::BatchNormInferenceArgs args = {.type = p.type(), .shape = ReductionShapeOf(p, q)};
  if (!q.ok()) return;
  const Norm norm = BatchNormOf(p);
  const Tensor x = norm.Input(q, "x");
  const Tensor gamma = norm.Weights(q, "gamma"), beta = norm.Weights(q, "beta");
  const Tensor mean = norm.Weights(q, "mean");
  const Tensor variance = q.In("variance", mean.type(), mean.shape(), {.range = {{0.1, 2}}});
  const Tensor y = norm.Output(q, "y");
  q.ComputeType(norm.statistics_type());
  q.Expect(y, [=](const Index& i) {
    const Index c = Pick(i, norm.invariant);
    return (x(i) - mean(c)) * (1.0 / Sqrt(variance(c) + norm.epsilon)) * gamma(c) + beta(c);
  });
  for (const Tensor& tensor : {x, mean}) {
    q.Stress("large mean", tensor,
             [large = norm.large_mean()](const Index&, double random) { return large + random; });
  }
  q.Stress("no variance", variance, [](const Index&, double) { return 0; });

  args.epsilon = norm.epsilon;
  q.Launch([=](Stream stream) mutable {
    args.x = x.device();
    args.gamma = gamma.device();
    args.beta = beta.device();
    args.mean = mean.device();
    args.variance = variance.device();
    args.y = y.device();
    return kernels::BatchNormInference(args, stream);
  });
}

KERNELGATE_OP(bnorm_infer) {
  op.Doc(
      "y = (x - mean) / sqrt(variance + FLT_EPSILON) * gamma + beta, with each channel's stored "
      "statistics.");
  DeclareBatch(op);
  op.Perf("shape=64x64x280x82 axes=0 dtype=f16");
  op.Counted("shape=64x1024 axes=0,1 dtype=f16,f64");
  op.Full("shape=64x64x280x82 axes=0");
  op.Define(DefineInference);
}

}  // namespace
}  // namespace kernelgate
