#include "kernelgate/ops/pool/define.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

KERNELGATE_OP(max_pool2d_bwd) {
  op.Doc("Each pixel of dx is the sum of dy over the windows whose argmax it is. i8 saturates.");
  op.Types({kF32, kF16, kBF16, kI8});
  ops::DefineMaxPoolBackward(op, /*axes=*/2);

  op.Test("shape=2x16x7x5,2x3x5x7 window=2,3 stride=2 pad=1");
  op.Test("shape=1x1x1x1,0x8x3x3,2x0x3x3,3x24x1x11 window=1 dtype=f16");
  op.Test("shape=3x32x11x13 window=2x3,3x1 stride=3x4 pad=1x0 pad_end=0x1 dtype=f16,i8");
  op.Test("shape=2x8x11x7 window=3x2 stride=1x3,4x2 dilation=2x3 pad=2x0 pad_end=1x4 dtype=f16");
  op.Test("shape=1x4x3x2 window=2 stride=1,2 pad=3 dtype=f32");
  op.Test("shape=2x8x7x7 window=7 misalign=0,1 dtype=f16");
  // These offsets pass 2^31 elements and 2^32 bytes. The window is large because the host makes the
  // indices.
  op.GpuTest("shape=257x128x256x256 window=16 stride=16 dtype=f16");

  op.Perf("shape=16x32x256x256 window=2 stride=2 pad=1 dtype=f16");
  op.Perf("shape=32x64x112x112 window=3 stride=2 pad=1 dtype=f16");
  op.Counted("shape=2x32x30x30 window=2,3 stride=2 pad=1 dtype=f16");
  op.Full("shape=2x32x30x30,64x32x256x256 window=2 stride=2 pad=1");
}

}  // namespace
}  // namespace kernelgate
