#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "kernelgate/kernels/reduce/fused.h"
#include "kernelgate/ops/map/chain.h"
#include "kernelgate/ops/reduce/axes.h"

namespace kernelgate::ops {
namespace {

using enum kernels::MapFunction;
using kernels::Reduction;

constexpr float kShift = 5;
constexpr float kScale = 3;

Bounded ScaledTanh(Bounded a, const Intermediate& stored) { return kScale * stored(Tanh(a)); }

struct Minimum {
  Bounded value;
  Bounded position;
};

// Any element that roundings could make the least may win, but of equal elements only the first.
Minimum MinimumOf(const Tensor& x, const Slice& slice, const Intermediate& stored) {
  std::vector<double> inputs(slice.size());
  for (int64_t j = 0; j < slice.size(); ++j) {
    inputs[j] = x(slice[j]).value;
    if (!(inputs[j] + kShift >= 0)) return {NAN, static_cast<double>(j)};
  }
  // The sum is exact for these inputs, and the function rises.
  const auto function = [&](double input) {
    return stored(ScaledTanh(stored(Log(input + kShift)), stored));
  };
  const int64_t first = std::ranges::min_element(inputs) - inputs.begin();
  Minimum minimum = {function(inputs[first]), static_cast<double>(first)};
  std::set<double> rivals = {inputs[first]};
  for (int64_t j = 0; j < slice.size(); ++j) {
    // An input more than 0.05 above the minimum cannot tie with it within the error bound.
    if (inputs[j] > inputs[first] + 0.05 || !rivals.insert(inputs[j]).second) continue;
    const Bounded rival = function(inputs[j]);
    if (rival.value - rival.error <= minimum.value.value + minimum.value.error)
      minimum.position.error =
          std::max(minimum.position.error, std::abs(static_cast<double>(first - j)));
  }
  return minimum;
}

void Launch(const Params& p, Problem& q, kernels::ReduceArgs args, const Tensor& x, const Tensor& y,
            const std::optional<Tensor>& index) {
  const bool fused = p.variant() == "fused";
  const int64_t count = CountOf(x.shape());
  args.workspace_bytes = kernels::ReduceWorkspaceBytes(args);
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  const Tensor mapped = q.Workspace(fused ? 0 : count * SizeOf(args.type));
  q.Launch([=](Stream stream) mutable {
    args.x = (fused ? x : mapped).device();
    args.y = y.device();
    args.index = index ? index->device<int32_t>() : nullptr;
    args.workspace = workspace.device();
    if (fused) return kernels::FusedReduce(args, kShift, kScale, stream);
    LaunchStatus status =
        index ? MapChain(args.type, count, x.device(), mapped.device(),
                         {{kAdd, kShift}, {kLog}, {kTanh}, {kMultiply, kScale}}, stream)
              : MapChain(args.type, count, x.device(), mapped.device(), {{kAdd, kShift}}, stream);
    if (status.ok()) status = kernels::Reduce(args, stream);
    if (index || !status.ok()) return status;
    return MapChain(args.type, CountOf(y.shape()), args.y, args.y, {{kTanh}, {kMultiply, kScale}},
                    stream);
  });
}

void DefineFusedReduce(const Params& p, Problem& q) {
  const bool sum = p.Choice("op") == "sum";
  const kernels::ReduceArgs args = {.type = p.type(),
                                    .reduction = sum ? Reduction::kSum : Reduction::kMin,
                                    .shape = ReductionShapeOf(p, q)};
  if (!q.ok()) return;
  const Shape& shape = p.List("shape");
  const Axes invariant = OtherAxes(shape, p.List("axes"));
  const int64_t length = CountOf(Pick(shape, p.List("axes")));
  if (length == 0) return q.Invalid("a reduced axis is empty");

  // The range keeps the results where tanh is steep. With inputs around zero, every sum would give
  // 3, and the keys would tie in 16 bits.
  const double spread = std::max(1 / std::sqrt(static_cast<double>(length)), 0.01);
  const Range range = sum ? Range{-kShift - spread, -kShift + spread} : Range{-4, -2};
  const Tensor x = q.In("x", args.type, shape, {.range = range});
  const Tensor y = q.Out("y", args.type, Pick(shape, invariant));
  const Intermediate stored(p, args.type);
  std::optional<Tensor> index;
  if (sum) {
    q.Expect(y, [=](const Index& i) {
      const Slice slice = SliceAt(shape, invariant, i);
      return ScaledTanh(stored(Sum(length, [&](int64_t j) { return x(slice[j]) + kShift; })),
                        stored);
    });
  } else {
    index = q.Out("index", kI32, y.shape());
    const auto minimum = [=](const Index& i) {
      return MinimumOf(x, SliceAt(shape, invariant, i), stored);
    };
    q.Expect(y, [=](const Index& i) { return minimum(i).value; });
    q.Expect(*index, [=](const Index& i) { return minimum(i).position; });
    const double rare = -2 - 2 / static_cast<double>(length + 1);
    q.Stress("no logarithm", x, [=](const Index&, double r) { return r > rare ? -6 : r; });
  }
  if (q.ok()) Launch(p, q, args, x, y, index);
}

KERNELGATE_OP(reduce_fused) {
  op.Doc(
      "3 tanh(sum(x + 5)), or the least 3 tanh(log(x + 5)) and its position, over any set of axes. "
      "Of equals the first wins, and the first NaN beats every number.");
  op.Types({kF16, kF32})
      .Choice("op", {"sum", "argmin"})
      .List("shape", "up to 6 extents")
      .List("axes", "the axes to reduce")
      .Variants({"fused", "unfused"});

  op.Test("shape=19x40 axes=0,1").Test("dtype=f16 shape=13x7,3x4099 axes=0,1 variant=fused");
  op.Test("dtype=f16 shape=8192x3 axes=0 variant=fused");
  op.GpuTest("shape=1100x4096,100003x64 axes=0,1 variant=fused");

  op.Suite("burn", "dtype=f16 shape=32x512x4096 axes=0,1,2 variant=fused");
  op.Perf("dtype=f16 shape=32x512x4096 axes=2 variant=unfused");
  op.Counted("dtype=f16 shape=32x512 axes=1");
  op.Define(DefineFusedReduce);
}

}  // namespace
}  // namespace kernelgate::ops
