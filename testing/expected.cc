#include "kernelgate/testing/expected.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "kernelgate/testing/encoding.h"
#include "kernelgate/testing/sampling.h"

namespace kernelgate::testing {
namespace {

// Storing, fetching and comparing an element, in reads.
constexpr int64_t kCostOfAnElement = 16;

internal::Precision PrecisionOf(DType compute_type) {
  if (!IsFloat(compute_type)) return {0, 0};
  const double spacing_at_one = Spacing(compute_type, 1);
  return {spacing_at_one / 2, Spacing(compute_type, 0) / spacing_at_one};
}

int64_t Reads(const Definition& definition) {
  int64_t reads = 0;
  for (const Tensor& tensor : definition.tensors) reads += tensor.state().reads();
  return reads;
}

// What Accepts allows, as one number.
double Bound(DType type, Bounded expected) {
  return expected.error + Spacing(type, std::abs(expected.value) + expected.error) / 2;
}

}  // namespace

Expected ComputeExpected(const Definition& definition, const Expectation& expectation,
                         Effort effort, uint64_t seed, const std::vector<int64_t>& suspects) {
  const TensorState& output = expectation.output.state();
  Expected expected;
  if (output.layout().count == 0) return expected;
  internal::precision = PrecisionOf(definition.compute_type);

  const auto add_slice = [&](const Index& origin) {
    const Slice slice(output.shape(), expectation.axes, origin);
    const Problem::ElementReference reference = expectation.reference(slice);
    for (int64_t i = 0; i < slice.size(); ++i) {
      const Index index = slice[i];
      expected.numbers.push_back(output.Number(index));
      expected.values.push_back(reference(index));
    }
  };
  Shape slices_shape = output.shape();
  std::vector<int64_t> other_axes;
  for (int64_t axis = 0; axis < std::ssize(slices_shape); ++axis) {
    if (std::count(expectation.axes.begin(), expectation.axes.end(), axis) > 0) {
      slices_shape[axis] = 1;
    } else {
      other_axes.push_back(axis);
    }
  }
  const Slice origins(slices_shape, other_axes, output.IndexOf(0));

  // The last slice is always checked, and shows what one costs.
  const int64_t reads_before = Reads(definition);
  add_slice(origins[origins.size() - 1]);
  const int64_t cost =
      Reads(definition) - reads_before + kCostOfAnElement * std::ssize(expected.numbers);
  const int64_t budget = static_cast<int64_t>(effort) / cost;
  std::vector<int64_t> chosen;
  if (budget > 0 || effort == Effort::kThorough) chosen = ChoosePoints(slices_shape, budget, seed);
  for (const int64_t suspect : suspects) {
    const Index index = output.IndexOf(suspect);
    int64_t slice_number = 0;
    for (const int64_t axis : other_axes) {
      slice_number = slice_number * slices_shape[axis] + index[axis];
    }
    if (std::count(chosen.begin(), chosen.end(), slice_number) == 0) chosen.push_back(slice_number);
  }
  const int64_t last_slice_size = std::ssize(expected.numbers);
  for (const int64_t number : chosen) {
    if (number != origins.size() - 1) add_slice(origins[number]);
  }
  std::rotate(expected.numbers.begin(), expected.numbers.begin() + last_slice_size,
              expected.numbers.end());
  std::rotate(expected.values.begin(), expected.values.begin() + last_slice_size,
              expected.values.end());
  return expected;
}

bool Accepts(DType type, Bounded expected, double got) {
  if (std::isnan(expected.value)) return std::isnan(got);
  return std::isfinite(expected.error) && got >= RoundTo(type, expected.value - expected.error) &&
         got <= RoundTo(type, expected.value + expected.error);
}

absl::Status Compare(const TensorState& output, const Expected& expected,
                     const std::vector<double>& got, Errors& errors) {
  const DType type = output.type();
  int64_t wrong = 0;
  size_t worst = 0;
  double worst_ratio = -1;
  for (size_t i = 0; i < got.size(); ++i) {
    const double distance = std::abs(got[i] - expected.values[i].value);
    const double ratio = distance / Bound(type, expected.values[i]);
    if (std::isfinite(ratio)) {
      errors.max_abs = std::max(errors.max_abs, distance);
      errors.max_over_bound = std::max(errors.max_over_bound, ratio);
    }
    if (Accepts(type, expected.values[i], got[i])) continue;
    ++wrong;
    const double badness = std::isnan(ratio) ? std::numeric_limits<double>::infinity() : ratio;
    if (badness > worst_ratio) {
      worst = i;
      worst_ratio = badness;
    }
  }
  errors.checked += std::ssize(got);
  if (wrong == 0) return absl::OkStatus();

  const Bounded value = expected.values[worst];
  const char* hint = "";
  if (!std::isfinite(value.error)) {
    hint = " (the reference cannot bound its error on these inputs, so nothing would be checked)";
  } else if (std::isnan(got[worst])) {
    hint = " (NaN is the poison: never written, or computed from memory outside a tensor?)";
  }
  return absl::DataLossError(absl::StrFormat(
      "%d of %d checked elements of %s are wrong; the worst is %s%s: got %.9g, expected %.9g, "
      "bound %.3g%s",
      wrong, got.size(), output.name(), output.name(),
      ToString(output.IndexOf(expected.numbers[worst])), got[worst], value.value,
      value.error == 0 ? 0 : Bound(type, value), hint));
}

}  // namespace kernelgate::testing
