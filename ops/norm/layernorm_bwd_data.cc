#include <string>

#include "kernelgate/ops/norm/layer_and_group.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {

KERNELGATE_OP(layernorm_bwd_data) {
  op.Doc("The gradient of layernorm_fwd in x, from dy and the saved statistics.");
  DeclareLayers(op).Size("misalign", kMisalignHelp, 0);

  op.Test("m=9 n=1,7,64,250,1024").Test("m=0,1,300 n=40 dtype=f16");
  op.Test("m=3 n=4096,4099 dtype=f16").Test("m=2 n=10000,10001 dtype=f32");
  op.Test("m=5 n=512 misalign=1 dtype=f16");
  // These cases exchange statistics through a cluster, and then through the workspace.
  op.GpuTest("m=3 n=65536,300000,300007 dtype=f16,f32").GpuTest("m=600 n=256,4096 dtype=f16");

  op.Perf("m=4096 n=4096 dtype=f16,f32");
  op.Counted("m=16 n=256,4096 dtype=f16,f32");
  for (const std::string layer : kCkLayerNormShapes) op.Full(layer + " dtype=f16,f32");
  op.Define([](const Params& p, Problem& q) { DefineDataGradient(LayerNormOf(p), q); });
}

}  // namespace kernelgate
