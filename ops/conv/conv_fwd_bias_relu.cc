#include "kernelgate/ops/conv/support/conv_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(conv_fwd_bias_relu) {
  op.Doc("y = relu(conv(x, w) + bias).");
  DeclareConv(op, {"f16"}, {"nhwc"})
      .Perf("dtype=f16 layout=nhwc n=256 k=128 c=128 input=28x28 filter=3x3 pad=1")
      .Counted("dtype=f16 layout=nhwc n=2 k=64 c=32 input=8x8 filter=3x3 pad=1")
      .Full("n=256,4", ResNet50Layers());
  op.Define(
      [](const Params& p, Problem& q) { DefineConvForward(p, q, {.bias = true, .relu = true}); });
}

}  // namespace
}  // namespace kernelgate::ops
