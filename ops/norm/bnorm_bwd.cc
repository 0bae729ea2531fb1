#include <utility>

#include "kernelgate/ops/norm/batch.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

void DefineBackward(const Params& p, Problem& q) {
  kernels::BatchNormGradientArgs args = {.type = p.type(), .shape = ReductionShapeOf(p, q)};
  if (!q.ok()) return;
  const Norm norm = BatchNormOf(p);
  if (norm.length() == 0) return q.Invalid("an empty channel has no mean");
  const GradientInputs in = DeclareGradientInputs(q, norm);
  const Tensor gamma = norm.Weights(q, "gamma");
  const Tensor dx = norm.Output(q, "dx");
  ExpectDataGradient(q, in, gamma, dx);
  const std::pair<Tensor, Tensor> sums = ExpectWeightGradients(q, in);

  args.workspace_bytes = kernels::BatchNormGradientWorkspaceBytes(args);
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  q.Launch([=](Stream stream) mutable {
    args.dy = in.dy.device();
    args.x = in.x.device();
    args.gamma = gamma.device();
    args.mean = in.mean.device();
    args.inverse_deviation = in.inverse_deviation.device();
    args.dx = dx.device();
    args.dgamma = sums.first.device();
    args.dbeta = sums.second.device();
    args.workspace = workspace.device();
    return kernels::BatchNormGradient(args, stream);
  });
}

KERNELGATE_OP(bnorm_bwd) {
  op.Doc("The gradients of bnorm_fwd in x, gamma and beta, from dy and the saved statistics.");
  DeclareBatch(op);
  op.Perf("shape=64x64x280x82 axes=0 dtype=f16");
  op.Counted("shape=64x1024 axes=0,1 dtype=f16,f64");
  op.Full("shape=64x64x280x82 axes=0");
  op.Define(DefineBackward);
}

}  // namespace
}  // namespace kernelgate
