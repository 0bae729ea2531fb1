#include "kernelgate/ops/gemm/support/arithmetic.h"

#include <algorithm>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::ops {
namespace {

// Returns x / (1 + exp(-argument(x))). Carried through the exponential, the error of x would be
// unbounded where the result is near zero. So it is carried by the function's greatest slope, which
// is below 1.13.
template <class Argument>
Bounded Gated(Bounded x, Argument argument) {
  const Bounded exact = x.value;
  const Bounded exponent = -argument(exact);
  // Past this the gate is far below the smallest float.
  const Bounded result = exact * (1 / (1 + Exp(exponent.value > 200 ? 200 : exponent)));
  return {result.value, result.error + 1.13 * x.error};
}

}  // namespace

Accumulator::Accumulator(const ProductTypes& types)
    : types_(types), narrow_sums_(types.AreFloat8() && CurrentLaunchTarget().architecture == 90) {}

Bounded Accumulator::Finish(Bounded sum, double magnitude, int64_t count) const {
  if (types_.AreIntegers()) return sum.value;
  if (!narrow_sums_) return sum;
  // Hopper sums 128 products of 8-bit floats at a time, and cuts each off about 13 bits below the
  // largest number in that sum. The errors of different sums mostly cancel.
  const double sums = std::max(1.0, static_cast<double>(count) / 128);
  return {sum.value, sum.error + 0x1p-11 * magnitude / std::sqrt(sums)};
}

Bounded Accumulator::Stored(Bounded sum) const {
  return types_.c == kI8 ? static_cast<int8_t>(static_cast<int64_t>(sum.value)) : sum;
}

Bounded Relu(Bounded x) { return Max(x, 0); }

Bounded Silu(Bounded x) {
  return Gated(x, [](Bounded x) { return x * 1; });
}

Bounded FastGelu(Bounded x) {
  return Gated(x, [](Bounded x) { return 2 * x * (0.797885 + 0.035677 * x * x); });
}

}  // namespace kernelgate::ops
