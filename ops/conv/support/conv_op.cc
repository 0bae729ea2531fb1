#include "kernelgate/ops/conv/support/conv_op.h"

#include "kernelgate/ops/gemm/support/tiles.h"

namespace kernelgate::ops {

namespace {

bool AreGrouped(const std::vector<std::string>& layouts) {
  return layouts.front().find('g') != std::string::npos;
}

}  // namespace

void DeclareConvParameters(Op& op, const std::vector<std::string>& types,
                           const std::vector<std::string>& layouts) {
  op.Choice("dtype", types, "one type, or those of the two inputs and the result");
  op.Choice("layout", layouts,
            "the order of x and y in memory; w has its channels where they do, or is hwcf");
  op.Size("n", "images");
  if (AreGrouped(layouts)) op.Size("g", "groups", 1);
  op.Size("k", "filters of a group")
      .Size("c", "channels of a group")
      .List("input", "the extents of 1 to 3 axes")
      .List("filter", "taps on each axis; in this and the next four, one item serves all axes")
      .List("stride", "from one output to the next", Shape{1})
      .List("dilation", "from one tap to the next", Shape{1})
      .List("pad", "zeros before each axis, and after it", Shape{0})
      .List("pad_more", "further zeros after each axis", Shape{0});
}

DefaultCases DeclareConv(Op& op, const std::vector<std::string>& types,
                         const std::vector<std::string>& layouts, const std::string& more) {
  DeclareConvParameters(op, types, layouts);
  DeclareTiles(op);

  const std::string rest = " " + more;
  const std::string first = " dtype=" + types.front() + rest;
  const std::string one = " layout=" + layouts.front() + first;
  DefaultCases cases(op);
  cases.Test("n=0,1 k=1 c=1 input=1 filter=1" + one);
  cases.Test("n=2 k=5 c=3 input=9x7 filter=3x2 stride=2x1 pad=1x0 pad_more=0x1" + rest);
  // These have whole vectors of channels, and several tiles.
  cases.Test("n=2 k=16 c=16 input=7x6 filter=3 pad=1 layout=" + layouts.front() + rest);
  cases.Test("n=3 k=72 c=24 input=5x5 filter=1 stride=1,2" + first);
  cases.Test("n=2 k=7 c=8 input=29 filter=5 stride=3,4 dilation=2 pad=4" + first);
  cases.Test(
      "n=1 k=8 c=8 input=4x6x5 filter=2x3x2 stride=1x2x2 dilation=2x1x3 pad=1 pad_more=2x0x1" +
      one);
  // This has few channels, and enough pixels that they are padded first.
  cases.Test("n=2 k=9 c=3 input=13x23 filter=2x5 stride=1,1x2 pad=0x2" + first);
  // These are padded to whole vectors of channels and of filters, with and without taps.
  cases.Test("n=2 k=19 c=13 input=11x10 filter=3 stride=1,2 pad=1" + one);
  cases.Test("n=3 k=21 c=27 input=9x10 filter=1" + one);
  // This has enough pixels, and few enough filters, that dgrad runs as fprop.
  cases.Test("n=2 k=5 c=9 input=19x17 filter=2x3 dilation=2x1 pad=1x0 pad_more=0x1" + one);
  // The filter is larger than the input, so there are no outputs.
  cases.Test("n=2 k=3 c=2 input=2x5 filter=3" + one);
  cases.Test("n=2 k=3 c=0 input=4 filter=3" + one);
  cases.Test("n=1 k=64 c=64 input=0 filter=1 pad=1" + one);
  // These channels fill whole k-tiles, which Hopper loads with TMA in im2col mode.
  op.GpuTest("n=5 k=256 c=128 input=23x19 filter=3 stride=1,2 pad=1" + one);
  cases.GpuTest(
      "n=7 k=128 c=128 input=17x15 filter=3x2 stride=2x1 dilation=1x2 pad=2x0 pad_more=0x3" + rest);
  cases.GpuTest("n=3 k=64 c=192 input=9x8x11 filter=3x2x3 stride=1,2x3x1 dilation=2x1x1 pad=1" +
                one);
  cases.GpuTest("n=9 k=64 c=64 input=301 filter=1,5 stride=3 pad=0,20" + one);
  cases.GpuTest("n=32 k=64 c=3 input=64x64 filter=7 stride=2 pad=3" + one);
  // TMA fills the end of each tap's last k-tile with zeros, in place or in a padded copy.
  op.GpuTest("n=5 k=72,123 c=88,150 input=23x19 filter=3 stride=1,2 pad=1" + one);
  cases.GpuTest("n=9 k=3,40 c=5,24,187 input=37x41 filter=1,3 stride=1,2" + one);
  cases.GpuTest("n=3 k=24 c=40 input=9x8x11 filter=3x2x3 stride=1,2x3x1 dilation=1,2 pad=1" + one);
  // These are large enough that aligned tensors are copied to merge taps, and dgrad runs as fprop.
  cases.GpuTest("n=7 k=24 c=16 input=75x71 filter=3 pad=1" + rest);
  cases.GpuTest("n=5 k=13 c=56 input=75x71 filter=2x5 dilation=2x1,1x2 pad=0x3 pad_more=1x0" + one);
  // The rows of dgrad's weights end in the half of a k-tile that a cluster's first block loads.
  op.GpuTest("n=6 k=16,80 c=120 input=61x63 filter=5 stride=2 pad=2" + one);
  if (AreGrouped(layouts)) {
    // The second is depthwise.
    cases.Test("n=2 g=3 k=8 c=16 input=5x6 filter=3 pad=1" + first)
        .Test("n=2 g=5 k=1,2 c=1 input=7x6 filter=3 stride=2 pad=1" + first);
    cases.GpuTest("n=4 g=3 k=128 c=128 input=14x13 filter=3 stride=1,2 pad=1" + first);
  }
  return cases;
}

}  // namespace kernelgate::ops
