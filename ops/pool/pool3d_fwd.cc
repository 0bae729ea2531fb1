#include "kernelgate/ops/pool/define.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

KERNELGATE_OP(pool3d_fwd) {
  op.Doc(
      "The maximum or the mean of each window; mode=argmax adds the pixel (d * H + h) * W + w of "
      "the maximum. NaN wins, and of equals the first. A mean counts padding as zeros.");
  op.Types({kF32, kF16, kBF16, kI8, kF8}).Choice("mode", {"max", "argmax", "mean"});
  ops::DefinePoolForward(op, /*axes=*/3);

  op.Test("shape=2x16x3x5x4 window=2 stride=2 pad=1");
  op.Test("shape=1x1x1x1x1,0x8x2x2x2,2x8x1x3x5 window=1 dtype=f16");
  op.Test("shape=2x3x5x3x7 window=3x1x2 stride=2x1x3 pad=1x0x1 mode=mean");
  op.Test(
      "shape=1x16x5x7x5 window=3x2x3 stride=1x2x2 dilation=2x3x1 pad=2x1x0 pad_end=0x3x1 "
      "dtype=bf16,i8");
  op.Test("shape=2x8x1x2x3 window=2 pad=2 misalign=0,1 dtype=f32");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=65x16x32x256x256 window=2 stride=2 pad=1 dtype=bf16 mode=mean");

  op.Perf("shape=8x16x32x256x256 window=2 stride=2 pad=1 dtype=f16 mode=argmax,mean");
  op.Perf("shape=8x16x32x256x256 window=2 stride=2 pad=1 dtype=f8 mode=max");
  op.Counted("shape=2x16x8x14x14 window=2 stride=2 pad=1 dtype=f16");
  op.Full("shape=2x32x30x30x30,8x16x32x256x256 window=2 stride=2 pad=1");
}

}  // namespace
}  // namespace kernelgate
