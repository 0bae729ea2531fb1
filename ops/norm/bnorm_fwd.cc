#include <optional>

#include "kernelgate/ops/norm/batch.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

void DefineForward(const Params& p, Problem& q) {
  kernels::BatchNormArgs args = {.type = p.type(), .shape = ReductionShapeOf(p, q)};
  if (!q.ok()) return;
  const Norm norm = BatchNormOf(p);
  if (norm.length() == 0) return q.Invalid("an empty channel has no mean");
  const Tensor x = norm.Input(q, "x");
  const Tensor gamma = norm.Weights(q, "gamma"), beta = norm.Weights(q, "beta");
  const Tensor y = norm.Output(q, "y");
  const SavedStatistics saved = ExpectForward(q, norm, x, gamma, beta, y, p["save"] != 0);

  std::optional<Tensor> running_mean, running_variance;
  const double momentum = p.Real("momentum");
  if (momentum != 0) {
    if (!(momentum > 0 && momentum <= 1)) return q.Invalid("momentum must be from 0 to 1");
    if (norm.length() == 1) return q.Invalid("one value has no unbiased variance to keep");
    running_mean = q.InOut("running_mean", gamma.type(), gamma.shape());
    running_variance =
        q.InOut("running_variance", gamma.type(), gamma.shape(), {.range = {{0.1, 1}}});
    const auto blend = [=](Bounded running, Bounded batch) {
      const Bounded share = Bounded(momentum) * 1;  // It is rounded to the compute type.
      return (1 - share) * running + share * batch;
    };
    q.Expect(*running_mean,
             [=](const Index& i) { return blend((*running_mean)(i), MomentsOf(norm, x, i).mean); });
    q.Expect(*running_variance, [=](const Index& i) {
      return blend((*running_variance)(i), MomentsOf(norm, x, i).squared_deviations /
                                               static_cast<double>(norm.length() - 1));
    });
  }

  args.momentum = momentum;
  args.epsilon = norm.epsilon;
  args.workspace_bytes = kernels::BatchNormWorkspaceBytes(args);
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  q.Launch([=](Stream stream) mutable {
    args.x = x.device();
    args.gamma = gamma.device();
    args.beta = beta.device();
    args.y = y.device();
    args.mean = DeviceOrNull(saved.mean);
    args.inverse_deviation = DeviceOrNull(saved.inverse_deviation);
    args.running_mean = DeviceOrNull(running_mean);
    args.running_variance = DeviceOrNull(running_variance);
    args.workspace = workspace.device();
    return kernels::BatchNormForward(args, stream);
  });
}

KERNELGATE_OP(bnorm_fwd) {
  op.Doc(
      "y = (x - mean) / sqrt(variance + FLT_EPSILON) * gamma + beta, with each channel's "
      "statistics taken from the batch.");
  DeclareBatch(op)
      .Size("save", "1 also writes each channel's mean and inverse deviation", 0)
      .Real("momentum", "if not 0, the batch's share in a running mean and variance", 0);

  op.Test("shape=37x40,9x16 axes=0,1 save=1 momentum=0.1 dtype=f16,f64");
  op.Test("shape=2x64 axes=0 save=1 dtype=f32");
  op.Test("shape=2500x8 axes=0 save=1 momentum=0.1 dtype=f32");
  op.GpuTest("shape=3x100000,3x700000 axes=1 save=1 momentum=0.1 dtype=f32");

  op.Perf("shape=64x64x280x82 axes=1x2x3 dtype=f16 save=1");
  op.Perf("shape=256x14x14x256 axes=0x1x2 dtype=f16 save=1 momentum=0.1");
  op.Counted("shape=64x1024,2x65536 axes=1 dtype=f16");
  op.Counted("shape=64x1024 axes=0 dtype=f16,f64 save=1 momentum=0.1");
  op.Full("shape=64x64x280x82 axes=1x2x3 save=0,1");
  op.Define(DefineForward);
}

}  // namespace
}  // namespace kernelgate
