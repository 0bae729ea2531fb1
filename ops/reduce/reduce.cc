#include "kernelgate/kernels/reduce/reduce.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "kernelgate/ops/reduce/axes.h"
#include "kernelgate/testing/op.h"
#include "kernelgate/testing/tabulate.h"

namespace kernelgate {
namespace {

using kernels::Reduction;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Reduction ReductionOf(const std::string& name) {
  if (name == "sum") return Reduction::kSum;
  if (name == "mean") return Reduction::kMean;
  if (name == "min") return Reduction::kMin;
  return name == "max" ? Reduction::kMax : Reduction::kAbsMax;
}

struct Winner {
  double value;
  int64_t position;
};

Winner WinnerOf(Reduction reduction, const Tensor& x, const Slice& slice) {
  Winner winner = {};
  for (int64_t j = 0; j < slice.size(); ++j) {
    const double value = (reduction == Reduction::kAbsMax ? Abs(x(slice[j])) : x(slice[j])).value;
    if (std::isnan(value)) return {value, j};
    const bool better = reduction == Reduction::kMin ? value < winner.value : value > winner.value;
    if (j == 0 || better) winner = {value, j};
  }
  return winner;
}

Bounded SumOf(const Tensor& x, const Slice& slice) {
  constexpr int64_t kPiece = 1 << 16;
  const int64_t length = slice.size();
  if (length < 256 * kPiece) return Sum(length, [&](int64_t j) { return x(slice[j]); });
  // The pieces run on every core. Each gives its sum, and in place of an error the sum of its
  // magnitudes.
  const std::vector<Bounded> pieces = Tabulate((length - 1) / kPiece + 1, [&](int64_t piece) {
    Bounded part;
    for (int64_t j = piece * kPiece; j < std::min(length, (piece + 1) * kPiece); ++j) {
      const double value = x(slice[j]).value;
      part = {part.value + value, part.error + std::abs(value)};
    }
    return part;
  });
  double total = 0, magnitude = 0;
  for (const Bounded& piece : pieces) total += piece.value, magnitude += piece.error;
  // This is the error bound that Sum() would give.
  return {total, 4 * std::sqrt(static_cast<double>(length)) * 0x1p-24 * magnitude};
}

void AddStresses(Problem& q, Reduction reduction, const Tensor& x, int64_t length) {
  // These values are rare enough that some rows have none, some one and some several.
  const double rare = 1 - 2 / static_cast<double>(length + 1);
  q.Stress("NaN and infinities", x, [=](const Index&, double r) {
    return r > rare ? std::nan("") : r < -rare ? std::copysign(kInfinity, std::sin(1e9 * r)) : r;
  });
  q.SpecialValues();
  if (!kernels::HasIndex(reduction)) return;
  // Uniform values soon reach their extreme in 16 bits, and then the end of a row never wins.
  q.Stress("long tails", x, [](const Index&, double r) { return std::atanh(r); });
  const double worst = reduction == Reduction::kMin ? kInfinity : -kInfinity;
  q.Stress("all equal", x, [=](const Index&, double) { return worst; });
}

void DefineReduce(const Params& p, Problem& q) {
  const Reduction reduction = ReductionOf(p.Choice("op"));
  kernels::ReduceArgs args = {
      .type = p.type(), .reduction = reduction, .shape = ReductionShapeOf(p, q)};
  if (!q.ok()) return;
  const Shape& shape = p.List("shape");
  const Axes invariant = OtherAxes(shape, p.List("axes"));
  const int64_t length = CountOf(Pick(shape, p.List("axes")));
  if (length == 0) return q.Invalid("a reduced axis is empty");
  if (p["index"] != 0 && !kernels::HasIndex(reduction)) return q.Invalid("a sum has no index");

  // The mean of so many values about zero would be smaller than its own bound.
  const bool offset = reduction == Reduction::kMean && length > 1 << 21;
  const Tensor x =
      q.In("x", args.type, shape, {.range = {{offset ? -0.5 : -1, 1}}, .misalign = p["misalign"]});
  const Tensor y = q.Out("y", args.type, Pick(shape, invariant));
  q.Expect(y, [=](const Index& i) -> Bounded {
    const Slice slice = SliceAt(shape, invariant, i);
    if (kernels::HasIndex(reduction)) return WinnerOf(reduction, x, slice).value;
    const Bounded sum = SumOf(x, slice);
    return reduction == Reduction::kMean ? sum / static_cast<double>(length) : sum;
  });
  std::optional<Tensor> index;
  if (p["index"] != 0) {
    index = q.Out("index", kI32, y.shape());
    q.Expect(*index, [=](const Index& i) {
      return static_cast<double>(WinnerOf(reduction, x, SliceAt(shape, invariant, i)).position);
    });
  }
  // Small integers are full of ties, too.
  if (reduction != Reduction::kMean) q.Exact();
  AddStresses(q, reduction, x, length);

  args.workspace_bytes = kernels::ReduceWorkspaceBytes(args);
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  q.Launch([=](Stream stream) mutable {
    args.x = x.device();
    args.y = y.device();
    args.index = index ? index->device<int32_t>() : nullptr;
    args.workspace = workspace.device();
    return kernels::Reduce(args, stream);
  });
}

void AddFullTier(Op& op) {
  for (const std::string shapes : {"shape=64x4x280x82 axes=0x1x2x3,0,1,2,3,0x1x2,1x2x3,0x2x3,0x1x3",
                                   "shape=256x22960,4x1469440 axes=0,1"}) {
    op.Full(shapes + " dtype=f16 op=mean").Full(shapes + " dtype=f16 op=min,absmax index=0,1");
  }
  // These are the activations of ResNet-50, reduced to their channels.
  std::string images = "dtype=f16 axes=0x1x2 shape=256x230x230x3";
  for (const char* batch : {",256x", ",128x"}) {
    for (const char* image :
         {"14x14x1024", "28x28x128", "58x58x128", "7x7x2048", "14x14x256", "30x30x256", "56x56x256",
          "16x16x512", "28x28x512", "7x7x512", "56x56x64"}) {
      images.append(batch).append(image);
    }
  }
  op.Full(images + " op=mean").Full(images + " op=min index=0,1");
}

KERNELGATE_OP(reduce) {
  op.Doc(
      "The sum, mean, minimum, maximum or largest magnitude over any set of axes. Of equal "
      "extremes the first wins, and the first NaN beats every number.");
  op.Types({kF16, kF32, kBF16})
      .Choice("op", {"mean", "sum", "min", "max", "absmax"})
      .List("shape", "up to 6 extents")
      .List("axes", "the axes to reduce")
      .Size("index", "1 also writes the winner's row-major position among those axes", 0)
      .Size("misalign", "elements by which x starts off an aligned address", 0);

  op.Test("shape=19x40 axes=0,1").Test("shape=19x40 axes=0,1 op=min,max,absmax index=1");
  for (const std::string how : {" op=sum", " op=min index=1"}) {
    op.Test("dtype=f16 shape=1x1,1x9,13x7,3x4099,5x1024,2x520,67x64 axes=0,1" + how);
    op.Test("dtype=f16 shape=3x5x7x16 axes=2,0x2,1x3,0x2x3,0x1x2x3" + how);
    op.Test("dtype=f32 shape=2x3x2x3x2x5 axes=1x3x5,0x2x4" + how);
    op.Test("dtype=f16 shape=101x3x50,101x3x40,37x3x7x16 axes=0x2" + how);
    op.Test("dtype=f16 shape=12x512 axes=0,1 misalign=1" + how);
    // These rows are split across blocks, and the later ones are reshaped to fill vectors.
    op.Test("dtype=f32 shape=20000,20001,2500x8 axes=0" + how);
    op.Test("dtype=f16 shape=8192x3,2048x10 axes=0" + how);
    op.Test("dtype=f32 shape=2x3x512x6 axes=0x2" + how);
    // These have so many columns that each gets fewer threads.
    op.GpuTest("dtype=f16 shape=29x1100000,500x70000 axes=0" + how);
    // These make exactly one round of blocks, on the emulator and then on an H100.
    op.Test("dtype=f16 shape=3x133x1048 axes=1" + how);
    op.GpuTest("dtype=f16,bf16 shape=31x509x4008 axes=1" + how);
    op.GpuTest("dtype=f32 shape=31x509x2004 axes=1" + how);
    // These do the same after a reshape.
    op.Test("dtype=f16 shape=2128x393 axes=0" + how);
    op.GpuTest("dtype=f16 shape=4096x15001 axes=0" + how);
    // These have many small splits, of which the last may be empty.
    op.Test("dtype=f32 shape=600000 axes=0" + how);
    op.GpuTest("dtype=f16 shape=3x12000008 axes=1" + how);
    // Here each thread takes several whole columns, and there are two blocks.
    op.Test("dtype=f16 shape=3x5x1048 axes=1" + how);
    // These cases exchange statistics through a cluster, and then through the workspace.
    op.GpuTest("dtype=f16,f32 shape=1100x4096,4099x1000,100003x64,200000x3 axes=0,1" + how);
    op.GpuTest("dtype=f32 shape=64x4x280x82 axes=0x1x2x3,0x1x2,0x2x3,0x1x3" + how);
  }
  op.Test("dtype=f16 op=absmax shape=13x7,8192x3,20001x2 axes=0");
  // These rows stay in registers, or are just too long to.
  op.Test("dtype=f16 op=sum,absmax shape=67x4,9x92,3x1048,2x8191,2x8193,2x8200 axes=1");
  op.Test("shape=0x8 axes=1 dtype=f16 op=mean");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=262200x8192 axes=0,1 dtype=f16 op=mean");

  op.Perf("shape=256x56x56x64,256x230x230x3 axes=0x1x2 dtype=f16 op=mean");
  op.Perf("shape=256x14x14x1024 axes=0x1x2 dtype=f16 op=min index=1");
  const std::string burn = "dtype=f16 shape=32x512x4096 axes=0,1,2";
  op.Suite("burn", burn + " op=min index=1").Suite("burn", burn + ",0x1x2 op=sum");
  op.Suite("buddy", "dtype=f32 op=sum,max shape=1x32x32x16 axes=3", Cache::kHot);
  op.Counted("shape=1024x64,8192x3 axes=0,1 dtype=f16 op=mean");
  op.Counted("shape=64x1024 axes=0,1 dtype=f32 op=min index=1");
  AddFullTier(op);
  op.Define(DefineReduce);
}

}  // namespace
}  // namespace kernelgate
