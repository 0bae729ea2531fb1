#include "kernelgate/ops/conv/support/conv_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(grouped_conv_fwd_outelementop) {
  op.Doc(
      "y = conv(x, w) in 8-bit floats, multiplied or divided by the scales of x, w and y, and "
      "saturated.");
  DeclareConv(op, {"f8_f8_f8", "bf8_bf8_f8", "f8_bf8_f8", "bf8_f8_f8"}, {"ndhwgc"}, "output=scale")
      .Test("dtype=f8_bf8_f8 n=2 k=9 c=8 input=3x4x5 filter=2 y_scale=0.002,1.3,900")
      .Perf(
          "dtype=f8_f8_f8 layout=ndhwgc output=scale n=2 g=4 k=128 c=128 input=28x28x28 filter=3 "
          "pad=1")
      .Counted("dtype=f8_f8_f8 layout=ndhwgc n=2 k=64 c=32 input=8x8 filter=3x3 pad=1 output=scale")
      .Full("n=2 g=32 input=28x28x28 filter=3 pad=1", {"k=96 c=96", "k=192 c=192"});
  op.Choice("output", {"scale", "inverse_scale"}, "whether the scales multiply or divide");
  op.Real("x_scale", "of x", 0.5).Real("w_scale", "of w", 0.75).Real("y_scale", "of y", 2);
  op.Define([](const Params& p, Problem& q) {
    const double x = p.Real("x_scale"), w = p.Real("w_scale"), y = p.Real("y_scale");
    const bool divide = p.Choice("output") == "inverse_scale";
    if (divide && x * w * y == 0) return q.Invalid("cannot divide by a scale of 0");
    const auto scale = [=](Bounded sum) { return divide ? sum / x / w / y : sum * x * w * y; };
    DefineConvForward(p, q, {.alpha = divide ? 1 / (x * w * y) : x * w * y, .scale = scale});
  });
}

}  // namespace
}  // namespace kernelgate::ops
