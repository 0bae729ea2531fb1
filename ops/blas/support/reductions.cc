// These references read a whole vector for one result, so they divide it into chunks for the cores.
#include "kernelgate/ops/blas/support/reductions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernelgate/ops/blas/support/blas_case.h"
#include "kernelgate/testing/tabulate.h"

namespace kernelgate::ops::blas {
namespace {

constexpr int64_t kGroup = 32;
constexpr int64_t kChunk = kGroup * kGroup;

// Returns of_chunk(begin, end) for each chunk of n elements.
template <class Function>
std::vector<Bounded> ByChunk(int64_t n, Function of_chunk) {
  return Tabulate((n + kChunk - 1) / kChunk, [&](int64_t i) -> Bounded {
    return of_chunk(i * kChunk, std::min(n, (i + 1) * kChunk));
  });
}

// This sums as a tree, as any parallel kernel does. The bound of one flat sum of millions of
// products would be a large part of its value.
Number LongInnerProduct(const Vector& x, const Vector& y, bool conjugate) {
  const bool is_complex = x.is_complex;
  std::vector<Bounded> imaginary((x.n + kChunk - 1) / kChunk);
  const std::vector<Bounded> real = ByChunk(x.n, [&](int64_t begin, int64_t end) {
    const Number sum = Total(is_complex, (end - begin + kGroup - 1) / kGroup, [&](int64_t group) {
      const int64_t first = begin + group * kGroup;
      return InnerProduct(
          is_complex, std::min(kGroup, end - first),
          [&](int64_t i) { return ConjugatedIf(conjugate, x(first + i)); },
          [&](int64_t i) { return y(first + i); });
    });
    imaginary[begin / kChunk] = sum.im;
    return sum.re;
  });
  return Total(is_complex, std::ssize(real),
               [&](int64_t i) { return Number{real[i], imaginary[i], is_complex}; });
}

static_assert(std::numeric_limits<long double>::max_exponent >= 4096,
              "the squares of doubles must fit in a long double");

Bounded Norm(const Vector& x, int64_t n) {
  const auto square = [](Bounded a) { return static_cast<long double>(a.value) * a.value; };
  const std::vector<Bounded> norms = ByChunk(n, [&](int64_t begin, int64_t end) {
    long double sum = 0;
    for (int64_t i = begin; i < end; ++i) {
      const Number z = x(i);
      sum += square(z.re) + square(z.im);
    }
    return static_cast<double>(std::sqrt(sum));
  });
  long double sum = 0;
  for (const Bounded& norm : norms) sum += square(norm);
  const auto norm = static_cast<double>(std::sqrt(sum));
  if (!std::isfinite(norm)) return norm;
  // The root halves the relative error of the squares' sum, which as a tree has few levels.
  const double roundings = 4 + std::min(static_cast<double>(n), 64.0);
  return {norm, roundings * norm * std::ldexp(1, -1 - InfoOf(x.tensor.type()).mantissa_bits)};
}

// As in the reference BLAS, only a strictly greater magnitude replaces the best so far.
int64_t PositionOfLargest(const Vector& x, int64_t n) {
  const auto magnitude = [&](int64_t i) {
    const Number z = x(i);
    return StoredAs(x.tensor.type(), std::abs(z.re.value) + std::abs(z.im.value)).value;
  };
  const auto search = [&](int64_t count, const auto& candidate) {
    int64_t best = 0;
    double largest = magnitude(0);
    for (int64_t i = 0; i < count; ++i) {
      const double next = magnitude(candidate(i));
      if (!(next > largest)) continue;
      largest = next;
      best = candidate(i);
    }
    return best;
  };
  if (n == 0) return 0;
  const std::vector<Bounded> leaders = ByChunk(n, [&](int64_t begin, int64_t end) {
    return static_cast<double>(search(end - begin, [&](int64_t i) { return begin + i; }));
  });
  return 1 + search(std::ssize(leaders),
                    [&](int64_t i) { return static_cast<int64_t>(leaders[i].value); });
}

void StressScaled(Problem& q, const char* name, const Tensor& x, int exponent) {
  q.Stress(name, x, [=](const Index&, double random) { return std::ldexp(random, exponent); });
}

// Sets the elements `first`, `first + every` and so on.
void StressWith(Problem& q, const char* name, const Tensor& x, double value, int64_t first,
                int64_t every) {
  q.Stress(name, x, [=](const Index& at, double random) {
    return at[0] >= first && (at[0] - first) % every == 0 ? value : random;
  });
}

// Launches nrm2 or iamax, and returns x.
template <class Call>
Vector AddSearch(const BlasCase& blas, const Call& call, const Tensor& result) {
  const Vector x = blas.AddVector("x", Use::kRead, call.n, call.x.increment);
  blas.Launch(call, [=](Call& pointed) {
    pointed.x.data = x.tensor.device();
    pointed.result = result.device();
  });
  if (call.x.increment < 1) blas.ElementsMoved(0);
  return x;
}

constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

void DefineDot(const Params& p, Problem& q, bool conjugate) {
  const BlasCase blas(p, q);
  const calls::Dot call = {blas.precision(),
                           conjugate,
                           p["n"],
                           {.increment = blas.Increment("incx")},
                           {.increment = blas.Increment("incy")}};
  if (!blas.Accepts(call)) return;
  const Vector x = blas.AddVector("x", Use::kRead, call.n, call.x.increment);
  const Vector y = blas.AddVector("y", Use::kRead, call.n, call.y.increment);
  const Tensor result = q.Out("result", call.precision.type, {call.precision.parts()});
  blas.Launch(call, [=](calls::Dot& dot) {
    dot.x.data = x.tensor.device();
    dot.y.data = y.tensor.device();
    dot.result = result.device();
  });
  q.ExpectSlices(result, {0}, [=](const Slice&) {
    return [sum = LongInnerProduct(x, y, conjugate)](const Index& at) { return sum.part(at[0]); };
  });
  q.Exact();
  q.SpecialValues({x.tensor});
  blas.Flops(static_cast<double>(call.n));
}

void DefineNrm2(const Params& p, Problem& q) {
  const BlasCase blas(p, q);
  const calls::Nrm2 call = {blas.precision(), p["n"], {.increment = blas.Increment("incx")}};
  if (!blas.Accepts(call)) return;
  const Tensor result = q.Out("result", call.precision.type, {1});
  const Vector x = AddSearch(blas, call, result);
  const int64_t n = call.x.increment < 1 ? 0 : call.n;
  q.Expect(result, [=](const Index&) { return Norm(x, n); });
  const bool wide = call.precision.type == kF64;
  StressScaled(q, "huge", x.tensor, wide ? 1000 : 110);
  StressScaled(q, "tiny", x.tensor, wide ? -1000 : -110);
  if (wide) {
    // On both sides of where the kernel starts to scale.
    StressScaled(q, "partly huge", x.tensor, 481);
    StressScaled(q, "partly tiny", x.tensor, -479);
  }
  q.SpecialValues();
  StressWith(q, "infinite", x.tensor, -kInfinity, 3, 500);
  StressWith(q, "NaN", x.tensor, std::nan(""), 3, 500);
  q.Flops(2 * static_cast<double>(n) * call.precision.parts());
}

void DefineIamax(const Params& p, Problem& q) {
  const BlasCase blas(p, q);
  const calls::Iamax call = {blas.precision(), p["n"], {.increment = blas.Increment("incx")}};
  if (!blas.Accepts(call)) return;
  const Tensor result = q.Out("result", kI32, {1});
  const Vector x = AddSearch(blas, call, result);
  const int64_t n = call.x.increment < 1 ? 0 : call.n;
  q.Expect(result, [=](const Index&) { return static_cast<double>(PositionOfLargest(x, n)); });
  q.Exact();
  q.SpecialValues();
  StressWith(q, "zero", x.tensor, 0, 0, 1);
  StressWith(q, "late ties", x.tensor, -2, n / 2, 61);
  StressWith(q, "largest last", x.tensor, kInfinity, n - 1, 1);
  StressWith(q, "NaN first", x.tensor, std::nan(""), 0, 5);
  StressWith(q, "NaN later", x.tensor, std::nan(""), 1, 3);
}

}  // namespace kernelgate::ops::blas
