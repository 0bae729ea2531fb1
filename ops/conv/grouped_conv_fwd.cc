#include "kernelgate/ops/conv/support/conv_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(grouped_conv_fwd) {
  op.Doc("y = conv(x, w) for each group of channels and filters.");
  DeclareConv(op, {"f16", "f32", "bf16"}, {"nhwgc", "gnhwc"})
      .Perf("dtype=f16 layout=nhwgc n=128 g=4 k=128 c=64 input=28x28 filter=3x3 pad=1")
      .Counted("dtype=f16 layout=nhwgc n=2 k=64 c=32 input=8x8 filter=3x3 pad=1 g=2")
      .Full("layout=nhwgc n=256", ResNet50Layers());
  op.Define([](const Params& p, Problem& q) { DefineConvForward(p, q); });
}

}  // namespace
}  // namespace kernelgate::ops
