#include "kernelgate/ops/conv/support/conv_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(conv_fwd) {
  op.Doc("y = conv(x, w), as an implicit GEMM. An i8 y keeps the low 8 bits of its sums.");
  DeclareConv(op, {"f16", "f32", "bf16", "i8"}, {"nhwc", "nchw", "nhwc_hwcf"})
      // These tensors pass 2^31 elements.
      .GpuTest("dtype=f16 layout=nhwc n=513 k=64 c=64 input=256x256 filter=3x1 pad=1x0")
      .Perf("dtype=f16 layout=nhwc n=256 k=128 c=128 input=28x28 filter=3x3 pad=1")
      .Perf("dtype=f16 layout=nhwc n=256 k=512 c=128 input=28x28 filter=1x1")
      .Perf("dtype=f16 layout=nhwc n=64 k=64 c=3 input=224x224 filter=7x7 stride=2 pad=3")
      .Suite("buddy", "dtype=f32 layout=nhwc_hwcf n=1 k=64 c=16 input=32x32 filter=4")
      .Counted("dtype=f16 layout=nhwc n=2 k=64 c=32 input=8x8 filter=3x3 pad=1")
      .Full("layout=nhwc,nchw n=256", ResNet50Layers());
  op.Define([](const Params& p, Problem& q) { DefineConvForward(p, q); });
}

}  // namespace
}  // namespace kernelgate::ops
