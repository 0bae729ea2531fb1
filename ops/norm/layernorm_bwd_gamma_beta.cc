#include <string>

#include "kernelgate/ops/norm/layer_and_group.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {

KERNELGATE_OP(layernorm_bwd_gamma_beta) {
  op.Doc("The gradients of layernorm_fwd in gamma and beta, from dy and the saved statistics.");
  DeclareLayers(op).Size("misalign", kMisalignHelp, 0);

  op.Test("m=1,37 n=1,7,64,250").Test("m=0,3 n=0,2056 dtype=f16");
  op.Test("m=1031 n=24,23 dtype=f16,f32").Test("m=50 n=64 misalign=1 dtype=f16");
  // These cases exchange statistics through a cluster, and then through the workspace.
  op.GpuTest("m=1031 n=4096,4099 dtype=f16,f32").GpuTest("m=50021 n=72 dtype=f16,f32");

  op.Perf("m=4096 n=4096 dtype=f16,f32");
  op.Counted("m=512 n=128 dtype=f16,f32").Counted("m=16 n=4096 dtype=f16");
  for (const std::string layer : kCkLayerNormShapes) op.Full(layer + " dtype=f16,f32");
  op.Define([](const Params& p, Problem& q) { DefineWeightGradient(LayerNormOf(p), q); });
}

}  // namespace kernelgate
