#include <cstdint>
#include <optional>

#include "kernelgate/kernels/window/depthwise.h"
#include "kernelgate/ops/pool/sliding.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {
namespace {

void DefineDepthwise(const Params& p, Problem& q) {
  const std::optional<Sliding> sliding = Sliding::From(p, q, 2, 2);
  if (!sliding) return;
  const kernels::WindowGeometry& geometry = sliding->geometry();
  const DType type = p.type();
  const TensorOptions options = {.misalign = p["misalign"]};
  const Tensor x = q.In("x", type, sliding->PixelsShape({geometry.channels}), options);
  const Tensor w = q.In("w", type, {sliding->taps(), geometry.channels}, options);
  const Tensor y = q.Out("y", type, sliding->WindowsShape({geometry.channels}), options);
  q.Launch([=](Stream stream) {
    return kernels::DepthwiseConv({type, geometry, x.device(), w.device(), y.device()}, stream);
  });
  q.Expect(y, [=](const Index& i) {
    return RoundedSum(sliding->taps(), [&](int64_t tap) {
      const std::optional<Index> pixel = sliding->PixelAt(i, tap);
      return pixel ? x(*pixel) * w(tap, i[3]) : 0;
    });
  });
  q.Exact();
  q.SpecialValues({x});
  q.Flops(2 * static_cast<double>(geometry.images * geometry.channels * geometry.Windows()) *
          static_cast<double>(sliding->taps()));
}

KERNELGATE_OP(conv_depthwise) {
  op.Doc("Convolves each channel with a filter of its own. w is stored as HWC.");
  op.Types({kF16, kF32, kBF16});
  DeclareSliding(op, "NxCxHxW of the images, which are stored as NHWC");

  op.Test("shape=2x8x11x5,2x3x5x7 window=3 stride=1,2 pad=1");
  op.Test("shape=2x8x11x7 window=3x2,5 stride=1x3 dilation=2x1 pad=2x0 pad_end=1x4 dtype=f16");
  op.Test("shape=2x8x5x7 window=5 pad=2");
  // These cases are large enough for the pipelined kernel, on the emulator and then on a GPU.
  // The last tile along each axis is partial, and some windows lie wholly in the padding.
  op.Test("shape=1x120x37x48 window=3,5 pad=6x1 pad_end=0x6 dtype=f16,bf16");
  op.GpuTest("shape=24x184x63x76 window=3,5 pad=6x1 pad_end=0x6 dtype=f16,bf16");
  // Whole strips lie above the image, and below it.
  op.Test("shape=2x56x9x24 window=3,5 pad=30x2 pad_end=32x2 dtype=f16");
  op.Test("shape=1x4x3x3,0x8x3x3,2x0x3x3,1x8x9x9 window=3 misalign=0,1 dtype=f32");
  op.GpuTest("shape=3x136x61x59 window=3,5 stride=1,2 pad=1 dtype=f16,f32");
  // These tensors pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=257x128x256x256 window=3 stride=1,2 pad=1 dtype=f16");

  op.Perf("shape=32x128x112x112 window=3 stride=1,2 pad=1 dtype=f16");
  op.Suite("buddy", "shape=1x64x58x58 window=3 dtype=f32", Cache::kHot);
  op.Counted("shape=2x32x18x18,2x64x36x36,2x64x36x56 window=3,5 dtype=f16");
  op.Full("shape=32x128x112x112 window=3 stride=1,2 pad=1 dtype=f32");
  op.Full("shape=32x128x112x112 window=5 pad=2 dtype=f16");
  op.Define(DefineDepthwise);
}

}  // namespace
}  // namespace kernelgate::ops
