#include "kernelgate/ops/conv/support/conv_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(conv_bwd_data) {
  op.Doc("The gradient of a convolution with respect to x.");
  DeclareConv(op, {"f16", "f32", "bf16", "i8"}, {"nhwc"})
      // These tensors pass 2^31 elements.
      .GpuTest("dtype=f16 layout=nhwc n=513 k=64 c=64 input=256x256 filter=3x1 pad=1x0")
      .Perf("dtype=f16 layout=nhwc n=256 k=128 c=128 input=28x28 filter=3x3 pad=1")
      .Perf("dtype=f16 layout=nhwc n=256 k=256 c=256 input=28x28 filter=3x3 stride=2 pad=1")
      .Counted("dtype=f16 layout=nhwc n=2 k=64 c=32 input=8x8 filter=3x3 pad=1")
      .Full("n=256", ResNet50Layers());
  op.Define(DefineConvDataGradient);
}

}  // namespace
}  // namespace kernelgate::ops
