#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernelgate/kernels/permute/permute.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

// Returns `given`, or the strides of a packed tensor whose last axis ('r') or first ('c') is
// innermost.
Shape StridesOf(const Shape& shape, char order, const Shape& given) {
  if (!given.empty() || order == 'r') return given;
  Shape strides;
  // The stride is unsigned so that it may overflow. Such a shape is refused when its tensor is
  // made.
  uint64_t stride = 1;
  for (const int64_t extent : shape) {
    strides.push_back(static_cast<int64_t>(stride));
    stride *= extent;
  }
  return strides;
}

void DefinePermuteScale(const Params& p, Problem& q) {
  const Shape& shape = p.List("shape");
  if (shape.size() > kernels::kMaxPermuteRank) return q.Invalid("shape has more than 6 axes");
  kernels::PermuteArgs args = {.type = p.type(),
                               .rank = static_cast<int>(shape.size()),
                               .scale = static_cast<float>(p.Real("scale"))};
  const auto options = [&](int tensor, const char* strides) -> TensorOptions {
    return {.strides = StridesOf(shape, p.Choice("layout")[tensor], p.List(strides)),
            .misalign = p["misalign"]};
  };
  const Tensor x = q.In("x", args.type, shape, options(0, "xs"));
  const Tensor y = q.Out("y", args.type, shape, options(1, "ys"));
  // The product of two floats is exact in a double, so one rounding to f32 leaves no margin.
  q.Expect(y, [=](const Index& i) { return StoredAs(kF32, x(i).value * args.scale); });
  q.SpecialValues();
  q.Stress("subnormal, huge and NaN", x, [](const Index&, double r) {
    return r > 0.9 ? std::numeric_limits<double>::quiet_NaN() : r > 0 ? r * 70000 : r * 1e-5;
  });
  if (!q.ok()) return;

  std::copy(shape.begin(), shape.end(), args.extents);
  std::copy(x.strides().begin(), x.strides().end(), args.x_strides);
  std::copy(y.strides().begin(), y.strides().end(), args.y_strides);
  q.Launch([=](Stream stream) mutable {
    args.x = x.device();
    args.y = y.device();
    return kernels::Permute(args, stream);
  });
}

KERNELGATE_OP(permute_scale) {
  op.Doc("y = scale * x, where y has the order of x's strides reversed, or any other strides.");
  op.Types({kF32, kF16, kBF16})
      .Choice("layout", {"rc", "cr"}, "of x and y: r has the last axis innermost, c the first")
      .List("shape", "up to 6 extents")
      .List("xs", "strides of x, in place of its layout", Shape())
      .List("ys", "strides of y, in place of its layout", Shape())
      .Real("scale", "", 2)
      .Size("misalign", "elements by which each tensor starts off an aligned address", 0);

  op.Test("shape=1,1009,136x72,67x31,0x8,8x3x40");
  op.Test("shape=10000,8x2x2x2x5x24,3x2x5x7x11 dtype=f32,f16");
  op.Test("shape=6x40 xs=48x1,1x7,0x1,1x0 ys=48x1,43x1,1x8 layout=rc dtype=f16");
  // A transpose takes the tiles of PermuteKernel only if it is large, and has vectors or is narrow.
  op.Test("shape=131x67 xs=70x1 ys=1x133 layout=rc").Test("shape=40000x3 dtype=f16");
  // A vector spans several short axes, in x or in y.
  op.Test("shape=12x6x2x2,2x2x6x12,12x5x2x2 layout=rc dtype=f16,f32");
  op.GpuTest("shape=2500x2001,2504x2000,200000x3 dtype=f32,f16");
  op.Test("shape=24x40 misalign=0,1 scale=1,-0.3 layout=rc");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=8x32776x8192,2147483656 dtype=f16 layout=rc");

  op.Perf("shape=8192x8192,8x2x2x2x128x8192 dtype=f16 layout=rc");
  op.Perf("shape=8x1024x8192 dtype=f32 layout=cr");
  op.Counted("shape=256x256,8x2x16x256,65536 dtype=f16,f32 layout=rc");
  op.Full("shape=67108864 dtype=f32,f16 layout=rc");
  op.Full("shape=8192x8192,8x1024x8192,8x2x512x8192,8x2x2x256x8192,8x2x2x2x128x8192 dtype=f32,f16");
  op.Define(DefinePermuteScale);
}

}  // namespace
}  // namespace kernelgate
