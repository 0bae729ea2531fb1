#include "kernelgate/testing/audit.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "kernelgate/testing/encoding.h"

namespace kernelgate::testing {
namespace {

std::vector<double> Forge(std::string_view forgery, std::vector<double> values, double mean) {
  if (forgery == "a shifted output") {
    std::rotate(values.begin(), values.begin() + 1, values.end());
  } else if (forgery == "a missing tail") {
    // As zeros: poison would be rejected by any bound.
    std::fill(values.end() - std::max(kFewestChanges, std::ssize(values) / 16), values.end(), 0);
  } else {
    // The mean is the constant most likely to pass, as 1/n is for a long softmax.
    std::fill(values.begin(), values.end(), forgery == "zeros" ? 0 : mean);
  }
  return values;
}

}  // namespace

absl::Status Audit(const TensorState& output, const Expected& expected,
                   const std::vector<double>& got, std::set<std::string_view>& rejected) {
  const DType type = output.type();
  if (std::ssize(got) < kFewestChanges) {
    for (size_t i = 0; i < got.size(); ++i) {
      if (!Accepts(type, expected.values[i], 0)) rejected.insert(kSmallForgery);
    }
    return absl::OkStatus();
  }
  std::vector<double> right(got.size());
  double mean = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    right[i] = RoundTo(type, expected.values[i].value);
    if (std::isfinite(right[i])) mean += right[i] / static_cast<double>(got.size());
  }
  mean = RoundTo(type, mean);

  for (const std::string_view forgery : kForgeries) {
    const std::vector<double> forged_right = Forge(forgery, right, mean);
    int64_t changes = 0;
    for (size_t i = 0; i < right.size(); ++i) {
      // Values that are one in exact arithmetic can differ by a rounding.
      changes += std::abs(forged_right[i] - right[i]) > 2 * Spacing(type, right[i]) ? 1 : 0;
      if (changes == kFewestChanges) break;
    }
    if (changes < kFewestChanges) continue;
    const std::vector<double> forged = Forge(forgery, got, mean);
    bool accepted = true;
    for (size_t i = 0; accepted && i < forged.size(); ++i) {
      accepted = Accepts(type, expected.values[i], forged[i]);
    }
    if (accepted) {
      return absl::FailedPreconditionError(
          absl::StrCat("the check of ", output.name(), " is too loose to trust: it accepts ",
                       std::string(forgery), " in place of the kernel's result"));
    }
    rejected.insert(forgery);
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::testing
