// Element-wise ops, timed on the 16,384 elements of a 1x32x32x16 tensor.

#include "kernelgate/cpu/ops/problem.h"

namespace kernelgate::cpu {
namespace {

struct Interval {
  double low, high;
};
constexpr Interval kSigned = {-1, 1};
constexpr bool kExact = true;

void DeclareMap(Op& op, std::function<void(const Params&, Problem&)> define) {
  op.Size("n").Test("n=1,7,8,9,16,31,33,65,257,4099,16384");
  Define(op, "n=16384", std::move(define));
}

void DeclareBinary(Op& op, Kernels::Binary Kernels::* kernel, bool exact, Interval second,
                   Bounded (*reference)(Bounded, Bounded)) {
  DeclareMap(op, [=](const Params& p, Problem& q) {
    const int64_t n = p["n"];
    const float* a = q.In({n});
    const float* b = q.In({n}, second.low, second.high);
    float* y = q.Out({n});
    q.run = [=](Engine& engine) {
      engine.Split(n, kLine, [=, map = engine.kernels().*kernel](Share share) {
        map(a + share.first, b + share.first, y + share.first, share.count);
      });
    };
    q.expect = [=](int64_t i) { return reference(a[i], b[i]); };
    q.flops = static_cast<double>(n);
    q.exact = exact;
  });
}

void DeclareUnary(Op& op, Kernels::Unary Kernels::* kernel, bool exact, Interval range,
                  Bounded (*reference)(Bounded)) {
  DeclareMap(op, [=](const Params& p, Problem& q) {
    const int64_t n = p["n"];
    const float* x = q.In({n}, range.low, range.high);
    float* y = q.Out({n});
    q.run = [=](Engine& engine) {
      engine.Split(n, kLine, [=, map = engine.kernels().*kernel](Share share) {
        map(x + share.first, y + share.first, share.count);
      });
    };
    q.expect = [=](int64_t i) { return reference(x[i]); };
    q.flops = static_cast<double>(n);
    q.exact = exact;
  });
}

}  // namespace

KERNELGATE_OP(add) {
  DeclareBinary(op, &Kernels::add, kExact, kSigned, [](Bounded a, Bounded b) { return a + b; });
}
KERNELGATE_OP(subtract) {
  DeclareBinary(op, &Kernels::subtract, kExact, kSigned,
                [](Bounded a, Bounded b) { return a - b; });
}
KERNELGATE_OP(multiply) {
  DeclareBinary(op, &Kernels::multiply, kExact, kSigned,
                [](Bounded a, Bounded b) { return a * b; });
}
KERNELGATE_OP(divide) {
  DeclareBinary(op, &Kernels::divide, !kExact, {0.01, 4},
                [](Bounded a, Bounded b) { return a / b; });
}
KERNELGATE_OP(negate) {
  DeclareUnary(op, &Kernels::negate, kExact, kSigned, [](Bounded x) { return -x; });
}
KERNELGATE_OP(exp) { DeclareUnary(op, &Kernels::exp, !kExact, {-80, 80}, Exp); }
KERNELGATE_OP(rsqrt) {
  DeclareUnary(op, &Kernels::rsqrt, !kExact, {0.001, 100}, [](Bounded x) { return 1 / Sqrt(x); });
}
KERNELGATE_OP(pow) {
  DeclareUnary(op, &Kernels::pow, !kExact, {0.001, 8}, [](Bounded x) { return Exp(x * Log(x)); });
}

}  // namespace kernelgate::cpu
