#include <optional>
#include <string>

#include "kernelgate/ops/norm/layer_and_group.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

void DefineGroupNorm(const Params& p, Problem& q) {
  const std::optional<Norm> norm = GroupNormOf(p, q);
  if (!norm) return;
  if (norm->length() == 0) return q.Invalid("an empty group has no mean");
  const Tensor x = norm->Input(q, "x");
  const Tensor gamma = norm->Weights(q, "gamma"), beta = norm->Weights(q, "beta");
  const Tensor y = norm->Output(q, "y");
  const SavedStatistics saved = ExpectForward(q, *norm, x, gamma, beta, y, p["save"] != 0);

  kernels::GroupNormArgs args = {.type = norm->type,
                                 .shape = GroupShapeOf(*norm),
                                 .epsilon = static_cast<float>(norm->epsilon)};
  args.workspace_bytes = kernels::GroupNormWorkspaceBytes(args);
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  q.Launch([=](Stream stream) mutable {
    args.x = x.device();
    args.gamma = gamma.device();
    args.beta = beta.device();
    args.y = y.device();
    args.mean = DeviceOrNull<float>(saved.mean);
    args.inverse_deviation = DeviceOrNull<float>(saved.inverse_deviation);
    args.workspace = workspace.device();
    return kernels::GroupNormForward(args, stream);
  });
}

KERNELGATE_OP(groupnorm) {
  op.Doc(
      "y = (x - mean) / sqrt(variance + 1e-6) * gamma + beta on NHWGC images, with statistics "
      "over H, W and C.");
  DeclareGroups(op).Size("save", "1 also writes each group's mean and inverse deviation", 0);

  op.Test("shape=1x1x1x1x1,2x3x5x5x7,3x7x5x3x16,2x5x5x2x40 save=1");
  op.Test("shape=0x2x2x2x8,2x7x7x1x8,3x1x1x5x24,2x7x3x37x1,1x3x3x2x2056 dtype=f16");
  op.Test("shape=1x25x25x2x32,1x23x23x2x36 dtype=f32 save=1");
  // These groups are not whole vectors. An image is whole vectors in the first line, and not after
  // it.
  op.Test("shape=2x20x18x4x3,2x40x30x1x7 save=1").Test("shape=1x12x10x32x10,1x4x4x1x301 dtype=f16");
  op.Test("shape=2x19x19x3x3,1x15x15x1x5 dtype=f16 save=1");
  op.Test("shape=1x20x18x4x3 misalign=1 dtype=f16");
  op.GpuTest("shape=9x64x64x32x20,3x224x224x1x5,5x75x75x1x227 dtype=bf16,f32 save=1");
  op.Test("shape=2x4x4x2x16 misalign=1 dtype=f16");
  // These cases exchange statistics through a cluster, and then through the workspace.
  op.GpuTest("shape=2x64x61x3x64,1x64x64x2x160,2x64x64x32x10 dtype=f16,f32 save=1");

  op.Perf("shape=2x64x64x64x64 dtype=f16").Perf("shape=2x64x64x128x128 dtype=f32");
  op.Counted("shape=2x16x16x4x32,1x16x16x4x40 dtype=f16,f32");
  op.Full(std::string(kCkGroupNormShapes) + " dtype=f16,f32");
  op.Define(DefineGroupNorm);
}

}  // namespace
}  // namespace kernelgate
