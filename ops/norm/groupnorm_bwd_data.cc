#include <string>

#include "kernelgate/ops/norm/layer_and_group.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {

KERNELGATE_OP(groupnorm_bwd_data) {
  op.Doc("The gradient of groupnorm in x, from dy and the saved statistics.");
  DeclareGroups(op);

  op.Test("shape=1x1x1x1x1,2x3x5x5x7,3x7x5x3x16,2x5x5x2x40");
  op.Test("shape=0x2x2x2x8,2x7x7x1x8,3x1x1x5x24,2x7x3x37x1,1x3x3x2x2056 dtype=f16");
  op.Test("shape=1x19x19x2x32,1x17x17x2x36 dtype=f32");
  op.Test("shape=2x4x4x2x16 misalign=1 dtype=f16");
  // These cases exchange statistics through a cluster, and then through the workspace.
  op.GpuTest("shape=2x32x31x3x64,1x64x64x2x160,2x64x64x32x10 dtype=f16,f32");

  op.Perf("shape=2x64x64x64x64 dtype=f32");
  op.Counted("shape=2x16x16x4x32,1x16x16x4x40 dtype=f32");
  op.Full(std::string(kCkGroupNormShapes) + " dtype=f32");
  op.Define([](const Params& p, Problem& q) {
    if (const auto norm = GroupNormOf(p, q)) DefineDataGradient(*norm, q);
  });
}

}  // namespace kernelgate
