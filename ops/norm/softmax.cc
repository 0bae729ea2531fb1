#include "kernelgate/kernels/softmax/softmax.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

void DefineSoftmax(const Params& p, Problem& q) {
  const Shape& shape = p.List("shape");
  if (shape.size() > kernels::kMaxSoftmaxRank) return q.Invalid("shape has more than 6 axes");
  kernels::SoftmaxArgs args = {.type = p.type(),
                               .rank = static_cast<int>(shape.size()),
                               .alpha = static_cast<float>(p.Real("alpha")),
                               .beta = static_cast<float>(p.Real("beta"))};
  const bool integers = args.type == kI8;
  const Range logits = integers ? Range{-128, 127} : Range{-4, 4};
  const double one = integers ? kernels::kSoftmaxIntegerOne : 1;
  const Tensor x = q.In("x", args.type, shape,
                        {.strides = p.List("xs"), .range = logits, .misalign = p["misalign"]});
  const TensorOptions y_options = {.strides = p.List("ys"), .misalign = p["misalign"]};
  const Tensor y = args.beta == 0 ? q.Out("y", args.type, shape, y_options)
                                  : q.InOut("y", args.type, shape, y_options);

  q.ExpectSlices(y, p.List("axes"), [=](const Slice& slice) {
    Bounded peak = -kInfinity;
    for (int64_t j = 0; j < slice.size(); ++j) peak = Max(peak, x(slice[j]));
    const Bounded total = Sum(slice.size(), [&](int64_t j) { return Exp(x(slice[j]) - peak); });
    return [=](const Index& i) {
      const Bounded scaled = Exp(x(i) - peak) / total * (args.alpha * one);
      return args.beta == 0 ? scaled : scaled + y(i) * args.beta;
    };
  });
  q.SpecialValues({x});
  if (integers) {
    q.Stress("close logits", x, [](const Index&, double random) { return random / 32; });
  } else {
    q.Stress("huge logits", x, [](const Index&, double random) { return random * 8000; });
    q.Stress("very negative", x, [](const Index&, double random) { return random - 1000; });
    q.Stress("some -inf", x, [](const Index&, double r) { return r < 0 ? -kInfinity : r; });
    q.Stress("mostly -inf", x, [](const Index&, double r) { return r < 3.99 ? -kInfinity : r; });
  }
  if (!q.ok()) return;

  std::copy(shape.begin(), shape.end(), args.extents);
  std::copy(x.strides().begin(), x.strides().end(), args.x_strides);
  std::copy(y.strides().begin(), y.strides().end(), args.y_strides);
  for (const int64_t axis : p.List("axes")) args.axes |= 1U << axis;
  args.workspace_bytes = kernels::SoftmaxWorkspaceBytes(args);
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  q.Launch([=](Stream stream) mutable {
    args.x = x.device();
    args.y = y.device();
    args.workspace = workspace.device();
    return kernels::Softmax(args, stream);
  });
}

KERNELGATE_OP(softmax) {
  op.Doc(
      "y = alpha * exp(x - max) / sum(exp(x - max)) + beta * y, over any set of axes. Where "
      "all the values reduced are -inf, the results are NaN. In i8, a y of 127 stands for 1.");
  op.Types({kF32, kF16, kBF16, kI8})
      .List("shape", "up to 6 extents")
      .List("axes", "the axes that the maximum and the sum run over")
      .List("xs", "strides of x; packed if left out", Shape())
      .List("ys", "strides of y; packed if left out", Shape())
      .Real("alpha", "scales the result", 1)
      .Real("beta", "scales what y held", 0)
      .Size("misalign", "elements by which each tensor starts off an aligned address", 0);

  op.Test("shape=9x250,1x1,9x7,67x64 axes=0,1");
  op.Test("shape=5x1024,3x4099,0x8,8x0 axes=0,1 dtype=f16");
  // These rows stay in registers: scalars and vectors, with few steps and with many, and just too
  // long.
  op.Test("shape=5x1,37x3,3x515,2x4099,2x8200,1x16385,1x16392 axes=1 dtype=f16");
  op.Test("shape=701x131,1001x264 axes=1 dtype=bf16");
  op.Test("shape=6x40 axes=1 xs=48x1,0x1 ys=44x1,43x1 dtype=f32");
  op.GpuTest("shape=9001x197,4099x1370,4099x1000 axes=1 dtype=f32,bf16");
  op.Test("shape=130x300 axes=0,1 dtype=f32");
  op.Test("shape=100x128,2x8192 axes=1").Test("shape=16x528,100x80,100x67 axes=0");
  op.Test("shape=2x20000,1x40001 axes=1 dtype=f32").Test("shape=4096x16 axes=0 dtype=f16");
  op.Test("shape=3x5x7x16 axes=0,1,2,3,0x1,0x2,1x3,2x3,0x2x3,0x1x2x3 dtype=f16");
  op.Test("shape=2x3x2x3x2x5 axes=1x3x5,0x2x4 dtype=f32");
  op.Test("shape=6x40 axes=0,1 xs=48x1,1x7,0x1 ys=43x1,1x8 dtype=f32");
  op.Test("shape=6x512 axes=0,1 misalign=1 dtype=f16,i8");
  op.Test("shape=6x512 axes=0,1 alpha=2 beta=0.5");
  op.Test("shape=2x20000 axes=1 alpha=2 beta=0.5 dtype=f32");
  op.GpuTest("shape=3x65536,2x524288 axes=1 dtype=f32,f16");
  op.GpuTest("shape=2x1200000,1x1000003,300x8192 axes=1 dtype=f16");
  op.GpuTest("shape=8192x64,8192x136,20000x64 axes=0 dtype=f32,f16");
  // Without alpha, every result of a long row would round to 0.
  op.GpuTest("shape=2x1200000,20000x128 axes=0,1 dtype=i8 alpha=1000");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=262200x8192 axes=0,1 dtype=f16");

  op.Perf("shape=8192x8192 axes=1,0 dtype=f16").Perf("shape=2x32x512x4096 axes=2x3 dtype=f16");
  op.Suite("burn",
           "dtype=f16 axes=0,1,2 "
           "shape=2x6144x6144,4x4096x4096,8x2048x2048,16x1024x1024,256x256x256");
  op.Suite("buddy", "dtype=f32 shape=1x32x64 axes=2", Cache::kHot);
  op.Counted("shape=16x8192,512x256 axes=0,1 dtype=f16,f32");
  op.Counted("shape=2x2x64x2048 axes=2x3 dtype=f16");
  op.Full("shape=8x4x256 axes=2").Full("shape=2x8x128x1024,2x32x512x4096 axes=2,3,2x3");
  op.Full("shape=8192x8192 axes=1,0 dtype=f16,f32");
  op.Define(DefineSoftmax);
}

}  // namespace
}  // namespace kernelgate
