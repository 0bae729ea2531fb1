#include "kernelgate/ops/conv/support/conv_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(grouped_conv_bwd_data) {
  op.Doc("The gradient of a grouped convolution with respect to x.");
  DeclareConv(op, {"f16", "f32", "bf16"}, {"nhwgc", "gnhwc"})
      .Perf("dtype=f16 layout=nhwgc n=256 k=512 c=128 input=28x28 filter=1x1")
      .Counted("dtype=f16 layout=nhwgc n=2 k=64 c=32 input=8x8 filter=3x3 pad=1 g=2 stride=2")
      .Full("n=256", ResNet50Layers());
  op.Define(DefineConvDataGradient);
}

}  // namespace
}  // namespace kernelgate::ops
