#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "kernelgate/kernels/map/map.h"
#include "kernelgate/ops/reduce/axes.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {
namespace {

using enum kernels::MapFunction;

struct Function {
  const char* name;
  kernels::MapFunction kernel;
  Range inputs;
  Bounded (*reference)(Bounded);
};

constexpr Function kFunctions[] = {
    {"negate", kNegate, {-4, 4}, [](Bounded x) { return -x; }},
    {"rsqrt", kRsqrt, {0.01, 9}, [](Bounded x) { return 1 / Sqrt(x); }},
    {"exp", kExp, {-8, 8}, Exp},
    {"log", kLog, {0.01, 9}, Log},
    {"tanh", kTanh, {-4, 4}, Tanh},
    {"relu", kRelu, {-4, 4}, [](Bounded x) { return Max(x, 0); }},
};

void DefineUnary(const Params& p, Problem& q) {
  const Function& f = *std::ranges::find(kFunctions, p.Choice("function"), &Function::name);
  const Shape& shape = p.List("shape");
  const Tensor x = q.In("x", p.type(), shape, {.range = f.inputs, .misalign = p["misalign"]});
  const Tensor y = q.Out("y", p.type(), shape);
  q.Launch([=](Stream stream) {
    return kernels::Map({x.type(), f.kernel, CountOf(shape), x.device(), y.device()}, stream);
  });
  q.Expect(y, [=](const Index& i) {
    // Bounded arithmetic cannot divide by zero.
    return f.kernel == kRsqrt && x(i).value == 0 ? 1 / x(i).value : f.reference(x(i));
  });
  q.SpecialValues();
  q.Stress("special values", x, [](const Index& i, double) {
    constexpr double kValues[] = {0.0, -0.0, 1, -1, 1e-4, 200, -200, INFINITY, -INFINITY, NAN};
    return kValues[i[i.rank() - 1] % std::ssize(kValues)];
  });
}

KERNELGATE_OP(unary) {
  op.Doc("y = function(x), element by element.");
  std::vector<std::string> names;
  for (const Function& function : kFunctions) names.emplace_back(function.name);
  op.Types({kF16, kF32, kBF16})
      .Choice("function", names)
      .List("shape", "of x and y")
      .Size("misalign", "elements by which x starts off an aligned address", 0);

  op.Test("shape=3x101").Test("shape=0,1,9001 misalign=0,1 dtype=f16 function=tanh");
  op.GpuTest("shape=257x1021");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=2147484001 dtype=f16 function=negate");

  op.Suite("burn", "dtype=f16 function=tanh shape=32x512x1024");
  op.Suite("buddy", "dtype=f32 function=negate,exp,rsqrt shape=1x32x32x16", Cache::kHot);
  op.Counted("dtype=f16 function=tanh shape=16x1024");
  op.Full("dtype=f16,f32 function=negate,rsqrt,exp,tanh shape=32x512x1024");
  op.Define(DefineUnary);
}

}  // namespace
}  // namespace kernelgate::ops
