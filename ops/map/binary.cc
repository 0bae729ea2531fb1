#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernelgate/kernels/map/map.h"
#include "kernelgate/ops/reduce/axes.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {
namespace {

using enum kernels::MapFunction;

Bounded Quotient(Bounded a, Bounded b) { return b.value == 0 ? a.value / b.value : a / b; }

// The bound is that of exp(b log |a|).
Bounded Power(Bounded a, Bounded b) {
  const double value = std::pow(a.value, b.value);
  const Bounded exponent = b * Log(Abs(a));
  const bool special = !std::isfinite(exponent.value) || !std::isfinite(value);
  return special ? value : Bounded(value, Exp(exponent).error);
}

struct Function {
  const char* name;
  kernels::MapFunction kernel;
  Range a, b;
  Bounded (*reference)(Bounded, Bounded);
};

constexpr Function kFunctions[] = {
    {"add", kAdd, {-4, 4}, {-4, 4}, [](Bounded a, Bounded b) { return a + b; }},
    {"subtract", kSubtract, {-4, 4}, {-4, 4}, [](Bounded a, Bounded b) { return a - b; }},
    {"multiply", kMultiply, {-4, 4}, {-4, 4}, [](Bounded a, Bounded b) { return a * b; }},
    {"divide", kDivide, {-4, 4}, {0.1, 4}, Quotient},
    {"pow", kPow, {0.1, 4}, {-3, 3}, Power},
};

// Every pair of special values occurs within a row of 144 elements.
void StressWithSpecialValues(Problem& q, const Tensor& tensor, int64_t run) {
  q.Stress("special values", tensor, [=](const Index& i, double) {
    constexpr double kValues[] = {0.0, -0.0, 1, -1, 2, -2, 3, -0.5, 0.5, INFINITY, -INFINITY, NAN};
    return kValues[i[i.rank() - 1] / run % std::ssize(kValues)];
  });
}

void DefineBinary(const Params& p, Problem& q) {
  const Function& f = *std::ranges::find(kFunctions, p.Choice("function"), &Function::name);
  const Shape& shape = p.List("shape");
  const std::string& operand = p.Choice("operand");
  const bool by_row = operand == "row";
  const auto scalar = static_cast<float>(p.Real("scalar"));
  const Tensor a = q.In("a", p.type(), shape, {.range = f.a});
  std::optional<Tensor> b;
  if (operand == "self") {
    b = a;
  } else if (operand != "scalar") {
    b = q.In("b", p.type(), by_row ? Shape{shape.back()} : shape,
             {.range = f.b, .misalign = p["misalign"]});
    StressWithSpecialValues(q, *b, 12);
  }
  StressWithSpecialValues(q, a, 1);
  q.SpecialValues();
  const Tensor y = q.Out("y", p.type(), shape);
  q.Launch([=](Stream stream) {
    return kernels::Map({a.type(), f.kernel, CountOf(shape), a.device(), y.device(),
                         b ? b->device() : nullptr, scalar, by_row ? shape.back() : 0},
                        stream);
  });
  q.Expect(y, [=](const Index& i) {
    return f.reference(a(i), !b ? scalar : by_row ? (*b)(i[i.rank() - 1]) : (*b)(i));
  });
}

KERNELGATE_OP(binary) {
  op.Doc("y = function(a, b), element by element.");
  std::vector<std::string> names;
  for (const Function& function : kFunctions) names.emplace_back(function.name);
  op.Types({kF16, kF32, kBF16})
      .Choice("function", names)
      .Choice("operand", {"tensor", "scalar", "row", "self"},
              "b is of a's shape, one number, a row for all of a's, or a")
      .List("shape", "of a and y")
      .Real("scalar", "b, if it is one number", 1.7)
      .Size("misalign", "elements by which b starts off an aligned address", 0);

  op.Test("shape=3x149 operand=tensor").Test("shape=3x144 operand=scalar,row dtype=f16");
  op.Test("shape=3x149 dtype=f32 function=pow operand=row,self");
  op.Test("shape=0,1,9x1000 misalign=0,1 dtype=f16 function=subtract operand=tensor,row");
  op.GpuTest("shape=257x1021 operand=tensor");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=262200x8192 dtype=f16 function=add operand=row");

  op.Suite("burn", "dtype=f16 function=multiply operand=tensor,scalar shape=512x512x1024");
  const std::string buddy = "dtype=f32 shape=1x32x32x16 function=";
  op.Suite("buddy", buddy + "add,subtract,multiply,divide operand=tensor", Cache::kHot);
  op.Suite("buddy", buddy + "pow operand=self", Cache::kHot);
  op.Counted("dtype=f16 function=multiply operand=tensor,scalar shape=16x1024");
  op.Full("dtype=f16,f32 operand=tensor shape=32x512x1024");
  op.Full("dtype=f16 function=divide,pow operand=scalar shape=32x512x1024");
  op.Define(DefineBinary);
}

}  // namespace
}  // namespace kernelgate::ops
