#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>

#include "kernelgate/ops/map/chain.h"
#include "kernelgate/ops/map/gelu_forms.h"
#include "kernelgate/ops/reduce/axes.h"

namespace kernelgate::ops {
namespace {

using enum kernels::MapFunction;
using kernels::kMapScaleBlock;

// The input is either x itself, or 4-bit integers with a scale for each block of them.
struct Input {
  Tensor x;
  std::optional<Tensor> scales = {};

  static Input Declare(const Params& p, Problem& q) {
    Shape shape = p.List("shape");
    if (p.Choice("input") == "plain") {
      const Tensor x = q.In("x", p.type(), shape, {.range = {{-4, 4}}});
      q.Stress("far from zero", x, [](const Index&, double r) { return r * r * r * 500; });
      q.Stress("some NaN", x, [](const Index&, double r) { return r > 3 ? NAN : r; });
      q.SpecialValues();
      return {x};
    }
    if (shape.back() % kMapScaleBlock != 0) q.Invalid("with q4, rows must be whole blocks of 32");
    shape.back() /= 2;
    const Tensor nibbles = q.In("x", kU8, shape);
    shape.back() /= kMapScaleBlock / 2;
    return {nibbles, q.In("scales", kF16, shape, {.range = {{0.05, 0.5}}})};
  }

  Bounded operator()(Index at) const {
    if (!scales) return x(at);
    int64_t& column = at[at.rank() - 1];
    const bool second = column % 2 == 1;
    column /= 2;
    const auto byte = static_cast<int>(x(at).value);
    const int digit = second ? byte / 16 : byte % 16;
    column /= kMapScaleBlock / 2;
    return (digit < 8 ? digit : digit - 16) * (*scales)(at).value;
  }

  LaunchStatus Map(kernels::MapFunction function, const Tensor& y, void* to, Stream stream) const {
    return kernels::Map({.type = y.type(),
                         .function = function,
                         .count = CountOf(y.shape()),
                         .x = x.device(),
                         .y = to,
                         .x_scales = scales ? scales->device() : nullptr},
                        stream);
  }
};

// Launches each step of x * (erf(x / sqrt(2)) + 1) / 2, after one that widens a quantised x.
void LaunchUnfused(Problem& q, const GeluForm& form, const Input& input, const Tensor& y) {
  const int64_t count = CountOf(y.shape());
  const Tensor widened = q.Workspace(input.scales && q.ok() ? count * SizeOf(y.type()) : 0);
  q.Launch([=](Stream stream) {
    void* x = input.scales ? widened.device() : input.x.device();
    const LaunchStatus status = input.scales ? input.Map(kIdentity, y, x, stream) : LaunchStatus();
    if (!status.ok()) return status;
    if (form.forward == kGelu) return MapChain(y.type(), count, x, y.device(), {{kGelu}}, stream);
    return MapChain(y.type(), count, x, y.device(),
                    {{kDivide, std::numbers::sqrt2_v<float>},
                     {form.erf},
                     {kAdd, 1},
                     {kMultiply, 0.5},
                     {.function = kMultiply, .operand = x}},
                    stream);
  });
}

void DefineGelu(const Params& p, Problem& q) {
  const GeluForm& form = GeluForm::Of(p);
  const Input input = Input::Declare(p, q);
  const Tensor y = q.Out("y", p.type(), p.List("shape"));
  if (p.variant() == "unfused") {
    LaunchUnfused(q, form, input, y);
  } else {
    q.Launch([=](Stream stream) { return input.Map(form.forward, y, y.device(), stream); });
  }
  q.Expect(y, [=, stored = Intermediate(p, p.type())](const Index& i) {
    const Bounded x = input.scales ? stored(input(i)) : input(i);
    // The formula gives NaN here, and the builtin form its limit.
    if (form.forward == kGelu && x.value == -INFINITY) return Bounded(0, 1e-8);
    const Bounded erf = stored(form.Erf(stored(x / std::numbers::sqrt2)));
    return x * stored(stored(erf + 1) * 0.5);
  });
}

KERNELGATE_OP(gelu) {
  op.Doc("y = x (1 + erf(x / sqrt(2))) / 2.");
  DeclareGelu(op);
  op.Choice("input", {"plain", "q4"}, "q4 is signed 4-bit integers, with an f16 scale for each 32");
  op.Variants({"fused", "unfused"});

  op.Test("shape=5x64").Test("shape=0,1,4999 input=plain dtype=f16 form=erf");
  op.GpuTest("shape=257x1056");
  // This case has enough blocks that they prefetch for one another.
  op.GpuTest("shape=8209x1056 input=q4 dtype=f16 form=erf variant=fused");

  op.Suite("burn", "dtype=f16 shape=32x512x2048 variant=fused");
  op.Perf("dtype=f16 shape=32x512x2048 form=erf variant=unfused");
  op.Counted("dtype=f16 shape=16x1024 form=erf");
  op.Full("dtype=f32 shape=32x512x2048 input=plain variant=fused");
  op.Define(DefineGelu);
}

}  // namespace
}  // namespace kernelgate::ops
