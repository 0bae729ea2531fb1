#include <string>

#include "kernelgate/ops/norm/layer_and_group.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {

KERNELGATE_OP(groupnorm_bwd_gamma_beta) {
  op.Doc("The gradients of groupnorm in gamma and beta, from dy and the saved statistics.");
  DeclareGroups(op);

  op.Test("shape=1x1x1x1x1,2x3x5x5x7,3x7x5x3x16,2x5x5x2x40");
  // In the last two, the channels of a pixel fill vectors and those of a group do not.
  op.Test("shape=0x2x2x2x8,2x7x7x1x8,3x1x1x5x24,2x7x3x40x1,2x3x3x4x6 dtype=f16");
  op.Test("shape=3x19x19x2x12,3x19x19x3x7 dtype=f32");
  op.Test("shape=2x4x4x2x16 misalign=1 dtype=f16");
  // These cases exchange statistics through a cluster, and then through the workspace.
  op.GpuTest("shape=3x19x19x64x64,5x61x67x4x24 dtype=f16,f32");

  op.Perf("shape=2x64x64x64x64 dtype=f16");
  op.Counted("shape=2x16x16x4x32 dtype=f16,f32");
  op.Full(std::string(kCkGroupNormShapes) + " dtype=f16,f32");
  op.Define([](const Params& p, Problem& q) {
    if (const auto norm = GroupNormOf(p, q)) DefineWeightGradient(*norm, q);
  });
}

}  // namespace kernelgate
