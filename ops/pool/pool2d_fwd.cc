#include "kernelgate/ops/pool/define.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

KERNELGATE_OP(pool2d_fwd) {
  op.Doc("The sum or the mean of each window. Padding counts as zeros.");
  op.Types({kF32, kF16, kBF16}).Choice("mode", {"sum", "mean"});
  ops::DefinePoolForward(op, /*axes=*/2);

  op.Test("shape=2x16x7x5,2x3x5x7 window=3 stride=2 pad=1");
  op.Test("shape=1x1x1x1,0x8x3x3 window=1 dtype=f16 mode=sum");
  op.Test("shape=2x8x11x7 window=4x2 stride=1x3 dilation=2x3 pad=2x0 pad_end=1x4 dtype=f32");
  // These have enough windows for SlidingSumKernel, on the emulator and then on a GPU.
  op.Test("shape=4x64x35x33 window=3x5,8x2 pad=4x1 pad_end=1x6 dtype=f32,f16 mode=mean");
  op.Test("shape=4x64x45x53 window=4x2 stride=1x2 dilation=1x3 dtype=bf16 mode=sum");
  op.GpuTest("shape=20x64x131x127 window=3x5,4,8 pad=4x1 pad_end=1x6");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=257x128x256x256 window=3 pad=1 dtype=f16 mode=sum");

  op.Perf("shape=16x64x224x224 window=2 stride=2 dtype=f16 mode=sum");
  op.Suite("buddy", "shape=1x16x32x32 window=4 dtype=f32 mode=sum", Cache::kHot);
  op.Counted("shape=1x16x32x32,2x64x35x35 window=4 dtype=f32 mode=sum");
  op.Full("shape=16x64x224x224 window=2 stride=2 mode=sum");
  op.Full("shape=16x64x224x224 window=4 dtype=f32 mode=sum");
}

}  // namespace
}  // namespace kernelgate
