#include "kernelgate/ops/conv/support/conv_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(grouped_conv_bwd_weight) {
  op.Doc(
      "The gradient of a grouped convolution with respect to w. Its long sums are cut into parts, "
      "which a second kernel adds in a fixed order.");
  DeclareConv(op, {"f16", "f32", "bf16_bf16_f32"}, {"nhwgc", "gnhwc"})
      .Test("dtype=f16 layout=nhwgc n=4 k=8 c=8 input=7x6 filter=3 splits=1,4")
      .Perf("dtype=f16 layout=nhwgc n=256 k=128 c=128 input=28x28 filter=3x3 pad=1")
      .Perf("dtype=f16 layout=nhwgc n=256 k=512 c=128 input=28x28 filter=1x1")
      .Counted("dtype=f16 layout=nhwgc n=2 k=64 c=32 input=8x8 filter=3x3 pad=1 splits=2")
      .Full("layout=nhwgc n=256 splits=1", ResNet50Layers())
      .Full("layout=nhwgc n=256 dtype=f16 splits=0,4", ResNet50Layers());
  op.Size("splits", "parts into which the sums are cut; 0 chooses", 0);
  op.Define([](const Params& p, Problem& q) {
    kernels::GemmOptions options;
    if (p["splits"] != 0) options = {.split = kernels::GemmSplit::kSplitK, .splits = p["splits"]};
    DefineConvWeightGradient(p, q, options);
  });
}

}  // namespace
}  // namespace kernelgate::ops
