#include <string>

#include "kernelgate/ops/conv/support/conv_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(conv_transpose) {
  op.Doc(
      "The transposed convolution of 1 to 3 axes, plus a bias. x has c channels, y has k, and w is "
      "[c, k, taps]. pad crops y at both ends, and pad_more lengthens it at the last.");
  DeclareConvParameters(op, {"f16", "f32", "bf16"}, {"nchw", "nhwc"});
  op.Variants({"repacked", "direct"});

  op.Test("n=2 k=9 c=8 input=4x5 filter=3x2 stride=2x1 pad=1x0 pad_more=1x0 layout=nchw");
  op.Test("dtype=f16 n=1 k=8 c=16 input=2x3x4 filter=2x3x2 dilation=2x1x3 pad=0x1x1");
  // A stride that passes the filter leaves outputs with the bias alone.
  op.Test("dtype=f16 n=0,2 k=5 c=3 input=6 filter=2 stride=3 variant=repacked");
  // These merge their phases. An odd padding gives the result a border, which is then cropped.
  for (const char* shape : {
           "dtype=f16 n=2 k=3,8 c=5 input=3x4 filter=2 stride=2 pad=0,1x0",
           "dtype=f16,bf16 n=2 k=6 c=16 input=4x3 filter=4 stride=2 pad=1",
           "dtype=f16 n=1 k=4 c=8 input=4x5 filter=6x4 stride=3x2 pad=3x1,0x2",
           "dtype=f16 n=2 k=5 c=3 input=7,3x7 filter=8 stride=4",
           "dtype=f16 n=1 k=2 c=9 input=5x3 filter=3x4 stride=1x4 pad=1x0",
           "dtype=f16 n=2 k=2 c=5 input=17x16 filter=4 stride=2 pad=1",
       }) {
    op.Test(std::string(shape) + " variant=repacked");
  }
  op.GpuTest(
      "dtype=f16 n=9 k=3,40 c=24,150 input=44x45 filter=2,4 stride=2 pad=0,1 variant=repacked");
  op.GpuTest("n=5 k=128 c=64 input=13x11 filter=4 stride=1,2 pad=1 variant=repacked");

  op.Suite("burn",
           "dtype=f16 layout=nchw n=16 k=16 c=16 input=64x64,4x16x16 filter=8 variant=repacked");
  op.Perf("dtype=f16 layout=nchw n=16 k=16 c=16 input=64x64 filter=8 variant=direct");
  op.Counted("dtype=f16 layout=nchw n=1 k=16 c=16 input=8x8 filter=3 stride=2");
  op.Counted("dtype=f16 layout=nchw n=1 k=16 c=32 input=16x16 filter=2 stride=2 variant=repacked");
  op.Counted(
      "dtype=f16 layout=nhwc n=1 k=16 c=32 input=14x14 filter=4 stride=2 pad=1 variant=repacked");
  op.Define(DefineConvTranspose);
}

}  // namespace
}  // namespace kernelgate::ops
