#include "kernelgate/cpu/harness/verify.h"

#include <algorithm>
#include <cmath>

#include "kernelgate/cpu/harness/text.h"
#include "kernelgate/runtime/harness/values.h"

namespace kernelgate::cpu {
namespace {

// About a tenth of a second.
constexpr int64_t kMaxTerms = 1 << 23;
constexpr int64_t kMinSamples = 64;

}  // namespace

Checker::Checker(Problem& problem) : problem_(problem) {
  const int64_t count = std::ssize(problem.output());
  const int64_t stretches = std::min(count, std::max(kMinSamples, kMaxTerms / problem.terms));
  samples_.reserve(stretches);
  for (int64_t stretch = 0; stretch < stretches; ++stretch) {
    const int64_t first = count * stretch / stretches;
    const int64_t end = count * (stretch + 1) / stretches;
    const auto random = static_cast<int64_t>(harness::Mix(stretch) >> 1);
    const int64_t offset = first == 0 ? 0 : end == count ? end - 1 : first + random % (end - first);
    Bounded expected = problem.expect(offset);
    if (problem.inputs() == Inputs::kWhole) expected.error = 0;
    if (!std::isfinite(expected.value + expected.error)) {
      Fail(Format("the reference of element %ld has no finite value and bound", offset));
    }
    samples_.push_back({offset, expected});
  }
}

Verdict Checker::Check() const {
  const std::span<float> output = problem_.output();
  if (!problem_.BandsAreIntact()) return {.failure = "it wrote before the start of a tensor"};
  const auto nan = std::ranges::find_if(output, [](float value) { return std::isnan(value); });
  if (nan != output.end()) {
    return {.failure = Format("element %td is NaN, or was not written", nan - output.begin())};
  }
  Verdict verdict = {.failure = "", .elements_checked = std::ssize(samples_)};
  for (const auto& [offset, expected] : samples_) {
    const double error = std::abs(output[offset] - expected.value);
    if (error > expected.error) {
      return {.failure = Format("element %ld is %.9g, not %.9g within %.3g", offset, output[offset],
                                expected.value, expected.error)};
    }
    if (error == 0) continue;
    verdict.max_abs_error = std::max(verdict.max_abs_error, error);
    verdict.max_error_over_bound = std::max(verdict.max_error_over_bound, error / expected.error);
  }
  return verdict;
}

Verdict Checker::RunAndCheck(Engine& engine) const {
  problem_.Poison();
  problem_.run(engine);
  return Check();
}

}  // namespace kernelgate::cpu
