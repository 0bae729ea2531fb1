#include "kernelgate/testing/audit.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "kernelgate/testing/encoding.h"

namespace kernelgate::testing {
namespace {

// Where an element of a forged output comes from. Nothing is copied, as a sound bound rejects a
// forgery within a few elements.
class Forgery {
 public:
  Forgery(std::string_view name, int64_t count, double mean)
      : count_(count),
        shifts_(name == "a shifted output"),
        // As zeros: poison would be rejected by any bound.
        first_(name == "a missing tail" ? count - std::max(kFewestChanges, count / 16) : 0),
        // The mean is the constant most likely to pass, as 1/n is for a long softmax.
        constant_(name == "a constant" ? mean : 0) {}

  // The elements before this one stay as they are.
  int64_t first() const { return first_; }
  template <class Values>
  double At(int64_t i, const Values& values) const {
    return shifts_ ? values((i + 1) % count_) : constant_;
  }

 private:
  int64_t count_;
  bool shifts_;
  int64_t first_;
  double constant_;
};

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
  const int64_t count = std::ssize(got);
  const auto right = [&](int64_t i) { return RoundTo(type, expected.values[i].value); };
  double mean = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (const double value = right(i); std::isfinite(value)) {
      mean += value / static_cast<double>(count);
    }
  }
  mean = RoundTo(type, mean);

  for (const std::string_view name : kForgeries) {
    const Forgery forgery(name, count, mean);
    int64_t changes = 0;
    for (int64_t i = forgery.first(); i < count && changes < kFewestChanges; ++i) {
      // Values that are one in exact arithmetic can differ by a rounding.
      changes += std::abs(forgery.At(i, right) - right(i)) > 2 * Spacing(type, right(i)) ? 1 : 0;
    }
    if (changes < kFewestChanges) continue;
    bool accepted = true;
    for (int64_t i = forgery.first(); accepted && i < count; ++i) {
      accepted =
          Accepts(type, expected.values[i], forgery.At(i, [&](int64_t j) { return got[j]; }));
    }
    if (accepted) {
      return absl::FailedPreconditionError(
          absl::StrCat("the check of ", output.name(), " is too loose to trust: it accepts ",
                       std::string(name), " in place of the kernel's result"));
    }
    rejected.insert(name);
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::testing
