#include "kernelgate/testing/spec/comparison.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernelgate/common/string_util.h"
#include "kernelgate/testing/spec/encoding.h"
#include "kernelgate/testing/spec/parallel.h"

namespace kernelgate::testing {
namespace {

// Returns the distance from the expected value that Accepts allows.
double Bound(DType type, Bounded expected) {
  return expected.error + Spacing(type, std::abs(expected.value) + expected.error) / 2;
}

// Sums up the errors of a run of an output's checked elements.
struct ErrorSummary {
  double max_abs = 0;
  double max_over_bound = 0;
  int64_t wrong = 0;
  int64_t worst = 0;
  double worst_ratio = -1;

  // `later` must describe elements that come after these.
  void Add(const ErrorSummary& later) {
    max_abs = std::max(max_abs, later.max_abs);
    max_over_bound = std::max(max_over_bound, later.max_over_bound);
    wrong += later.wrong;
    if (later.worst_ratio <= worst_ratio) return;
    worst = later.worst;
    worst_ratio = later.worst_ratio;
  }
};

ErrorSummary ErrorOf(DType type, int64_t position, Bounded expected, double got) {
  const double distance = std::abs(got - expected.value);
  const double ratio = distance / Bound(type, expected);
  ErrorSummary summary = std::isfinite(ratio) ? ErrorSummary{distance, ratio} : ErrorSummary();
  if (Accepts(type, expected, got)) return summary;
  summary.wrong = 1;
  summary.worst = position;
  summary.worst_ratio = std::isnan(ratio) ? std::numeric_limits<double>::infinity() : ratio;
  return summary;
}

}  // namespace

std::string NumberText(DType type, double value) {
  return StringPrintf("%.*g", IsFloat(type) ? 9 : 17, value);
}

bool Accepts(DType type, Bounded expected, double got) {
  if (std::isnan(expected.value)) return std::isnan(got);
  return std::isfinite(expected.error) && got >= RoundTo(type, expected.value - expected.error) &&
         got <= RoundTo(type, expected.value + expected.error);
}

std::string CompareWithReference(const ComparedOutput& output, const Expected& expected,
                                 const std::vector<double>& got, Errors& errors,
                                 bool nan_is_poison) {
  const DType type = output.type;
  std::vector<ErrorSummary> parts(got.size() / kCheapItemsPerTask + 1);
  ParallelFor(std::ssize(got), kCheapItemsPerTask, [&](int64_t begin, int64_t end) {
    ErrorSummary part;
    for (int64_t i = begin; i < end; ++i) part.Add(ErrorOf(type, i, expected.values[i], got[i]));
    parts[begin / kCheapItemsPerTask] = part;
  });
  ErrorSummary all;
  for (const ErrorSummary& part : parts) all.Add(part);
  for (const Bounded& value : expected.values) {
    if (!std::isfinite(value.value)) continue;
    errors.total_bound += value.error;
    errors.total_magnitude += std::abs(value.value);
  }
  errors.checked += std::ssize(got);
  errors.max_abs = std::max(errors.max_abs, all.max_abs);
  errors.max_over_bound = std::max(errors.max_over_bound, all.max_over_bound);
  if (all.wrong == 0) return "";

  const int64_t worst = all.worst;
  const Bounded value = expected.values[worst];
  const char* hint = "";
  if (!std::isfinite(value.error)) {
    hint = " (the reference cannot bound its error on these inputs, so nothing would be checked)";
  } else if (nan_is_poison && std::isnan(got[worst])) {
    hint = " (NaN is the poison: never written, or computed from memory outside a tensor?)";
  }
  return StringPrintf(
      "%s of %zu checked elements of %s are wrong; the worst is %s%s: got %s, expected %s, "
      "bound %.3g%s",
      std::to_string(all.wrong).c_str(), got.size(), output.name.c_str(), output.name.c_str(),
      output.position(expected.numbers[worst]).c_str(), NumberText(type, got[worst]).c_str(),
      NumberText(type, value.value).c_str(), value.error == 0 ? 0 : Bound(type, value), hint);
}

std::string WrongHeadline(int wrong, int total, const char* noun) {
  if (wrong == 0) return "";
  return StringPrintf("\nWRONG (%d of %d %s%s)\n", wrong, total, noun, total == 1 ? "" : "s");
}

}  // namespace kernelgate::testing
