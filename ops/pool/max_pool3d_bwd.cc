#include "kernelgate/ops/pool/define.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

KERNELGATE_OP(max_pool3d_bwd) {
  op.Doc("Each pixel of dx is the sum of dy over the windows whose argmax it is.");
  op.Types({kF32, kF16, kBF16});
  ops::DefineMaxPoolBackward(op, /*axes=*/3);

  op.Test("shape=2x16x3x5x4,2x3x5x3x7 window=2,3 stride=2 pad=1");
  op.Test("shape=1x1x1x1x1,0x8x2x2x2,2x8x1x3x5 window=1 dtype=f16");
  op.Test("shape=1x8x11x13x5 window=2x5x1,5x3x2 stride=5x5x2 pad=1x2x0 dtype=f16");
  op.Test("shape=1x8x5x7x5 window=3x2x3 stride=1x2x2 dilation=2x3x1 pad=2x1x0 pad_end=0x3x1");
  op.Test("shape=2x8x1x2x3 window=2 pad=2 misalign=0,1 dtype=f32");

  op.Perf("shape=2x16x32x256x256 window=2 stride=2 pad=1 dtype=f16");
  op.Counted("shape=2x16x8x14x14 window=2,3 stride=2 pad=1 dtype=f16");
  op.Full("shape=2x32x30x30x30,8x16x32x256x256 window=2 stride=2 pad=1");
}

}  // namespace
}  // namespace kernelgate
