#include <string>

#include "kernelgate/ops/pool/define.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

KERNELGATE_OP(max_pool2d_fwd) {
  op.Doc(
      "The maximum of each window, and with mode=argmax its pixel h * W + w too. NaN wins, and of "
      "equals the first. A window wholly in the padding gives the lowest value and -1.");
  op.Types({kF32, kF16, kBF16, kI8, kF8}).Choice("mode", {"max", "argmax"});
  ops::DefinePoolForward(op, /*axes=*/2);

  op.Test("shape=2x16x7x5,2x3x5x7 window=3 stride=2 pad=1");
  op.Test("shape=1x1x1x1,0x8x3x3,2x0x3x3,3x20x1x11 window=1 dtype=f16");
  op.Test("shape=3x32x11x13 window=2 stride=2 pad=1 dtype=f16,i8");
  op.Test("shape=2x8x11x7 window=3x2 stride=1x3 dilation=2x3 pad=2x0 pad_end=1x4 dtype=f16");
  op.Test("shape=1x8x3x2 window=2 stride=1 dilation=1x4 pad=3 dtype=f32,i8,f8");
  // These small windows are unrolled, and their taps in the padding are clamped.
  op.Test("shape=2x13x6x5,2x8x6x5 window=3x2,1x3,2 pad=0x1 pad_end=0x1 mode=max dtype=bf16");
  op.Test("shape=1x5x4x4,1x8x1x1 window=3 pad=2 mode=max dtype=f32");
  op.Test("shape=2x8x7x7 window=7 misalign=0,1,4,8 dtype=f16,i8");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=257x128x256x256 window=2 stride=2 dtype=f16 mode=argmax");

  op.Perf("shape=64x32x256x256 window=2 stride=2 pad=1 dtype=f16");
  op.Perf("shape=64x64x112x112 window=3 stride=2 pad=1 dtype=f16 mode=argmax");
  const std::string burn = "dtype=f16 mode=max window=5 pad=2 ";
  op.Suite("burn", burn + "shape=2x128x512x512 stride=2 dilation=2");
  op.Suite("burn", burn + "shape=2x32x512x512");
  op.Counted("shape=2x32x30x30 window=2,3 stride=2 pad=1 dtype=f16");
  op.Full("shape=2x32x30x30,64x32x256x256 window=2 stride=2 pad=1");
}

}  // namespace
}  // namespace kernelgate
