#include "kernelgate/testing/verify/pass_bounds.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernelgate/testing/problem/hard_values.h"
#include "kernelgate/testing/problem/host_element.h"
#include "kernelgate/testing/spec/encoding.h"

namespace kernelgate::testing {
namespace {

constexpr double kNotJudged = std::numeric_limits<double>::infinity();

// Bounds count on roundings that cancel, and tolerances on inputs near 1. Neither holds for large
// values of one sign, so those look for gross errors: above this share of an element's size.
constexpr double kGrossError = 0x1p-5;

void AllowAllButGrossErrors(const Definition& definition, const Pass& pass,
                            const Expectation& expectation, std::vector<Bounded>& values) {
  const bool is_float = IsFloat(expectation.output.type());
  const auto has_floats = [](const TensorState* input) { return IsFloat(input->type()); };
  if (!is_float && std::ranges::none_of(definition.Inputs(), has_floats)) return;
  double mean = 0, peak = 0;
  for (const Bounded& each : values) {
    mean += std::abs(each.value) / static_cast<double>(values.size());
    peak = std::max(peak, std::abs(each.value));
  }
  // Where terms cancel, the result says nothing of their size, which a product squares. But an
  // output of zeros must still fail.
  const double largest = 4 * HardMagnitude(definition.compute_type, pass);
  const auto* host = expectation.element_reference.target<HostElement>();
  const double absolute = host != nullptr && is_float
                              ? std::min(host->tolerance.absolute * largest * largest, 0.75 * peak)
                              : 0;
  for (Bounded& each : values)
    each.error += absolute + kGrossError * std::max(std::abs(each.value), mean);
}

}  // namespace

bool SkipsUnbounded(const Pass& pass) {
  using enum Pass::Kind;
  return pass.kind == kSpecial || pass.kind == kHard || pass.kind == kOther;
}

void FitBounds(const Pass& pass, DType type, std::vector<Bounded>& values) {
  if (pass.kind == Pass::Kind::kExact) {
    for (Bounded& each : values) each.error = 0;
  } else if (pass.kind == Pass::Kind::kHard) {
    const auto [lowest, highest] = FiniteLimitsOf(type);
    for (Bounded& each : values) {
      const bool held = each.value >= lowest && each.value <= highest;
      if (!held || IsInexactInteger(type, each.value)) each.error = kNotJudged;
    }
  } else if (pass.kind == Pass::Kind::kSpecial && !IsFloat(type)) {
    for (Bounded& each : values) {
      if (std::isnan(each.value)) each.error = kNotJudged;
    }
  }
}

Expected FitToPass(const Definition& definition, const Pass& pass, const Expectation& expectation,
                   Expected expected) {
  FitBounds(pass, expectation.output.type(), expected.values);
  if (!SkipsUnbounded(pass)) return expected;
  size_t kept = 0;
  for (size_t i = 0; i < expected.values.size(); ++i) {
    if (!std::isfinite(expected.values[i].error)) continue;
    expected.numbers[kept] = expected.numbers[i];
    expected.values[kept++] = expected.values[i];
  }
  expected.numbers.resize(kept);
  expected.values.resize(kept);
  if (pass.kind == Pass::Kind::kHard)
    AllowAllButGrossErrors(definition, pass, expectation, expected.values);
  return expected;
}

}  // namespace kernelgate::testing
