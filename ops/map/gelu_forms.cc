#include "kernelgate/ops/map/gelu_forms.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>

namespace kernelgate::ops {
namespace {

using enum kernels::MapFunction;

constexpr GeluForm kForms[] = {
    {"builtin", kGelu, kGeluGradient, kErf},
    {"erf", kGeluByErf, kGeluByErfGradient, kErf},
    {"polynomial", kGeluByPolynomial, kGeluByPolynomialGradient, kErfPolynomial},
};

// Abramowitz and Stegun, 7.1.26: erfc(z) is about the sum of a[i] t^(i + 1) exp(-z^2).
constexpr double kP = 0.3275911;
constexpr double kA[] = {0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429};

// kernels/map/map.h promises this accuracy.
constexpr double kErfError = 1e-6;
// This bounds the first and second derivatives of erf.
constexpr double kSteepest = 2 * std::numbers::inv_sqrtpi;

}  // namespace

void DeclareGelu(Op& op) {
  op.Types({kF16, kF32, kBF16})
      .Choice("form", {kForms[0].name, kForms[1].name, kForms[2].name},
              "as one function, from erf, or from a polynomial of 5 terms for erf")
      .List("shape", "of x");
}

const GeluForm& GeluForm::Of(const Params& p) {
  return *std::ranges::find(kForms, p.Choice("form"), &GeluForm::name);
}

Bounded GeluForm::Erf(Bounded z) const {
  double value = std::erf(z.value);
  if (erf == kErfPolynomial) {
    const double t = 1 / (1 + kP * std::abs(z.value));
    double sum = 0, power = 1;
    for (const double a : kA) sum += a * (power *= t);
    value = std::copysign(1 - sum * std::exp(-z.value * z.value), z.value);
  }
  const double nearest = std::max(std::abs(z.value) - z.error, 0.0);
  return {value, kErfError + kSteepest * std::exp(-nearest * nearest) * z.error};
}

Bounded GeluForm::ErfSlope(Bounded z) const {
  double factor = kSteepest;
  if (erf == kErfPolynomial) {
    const double t = 1 / (1 + kP * std::abs(z.value));
    double power = 1;
    factor = 0;
    for (int i = 0; i < std::ssize(kA); ++i)
      factor += kA[i] * (power *= t) * (2 * std::abs(z.value) + (i + 1) * kP * t);
  }
  return Bounded(factor, 2 * kErfError * factor) * Exp(-z * z);
}

}  // namespace kernelgate::ops
