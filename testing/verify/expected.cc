#include "kernelgate/testing/verify/expected.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_format.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/problem/parallel.h"
#include "kernelgate/testing/spec/encoding.h"
#include "kernelgate/testing/tabulate.h"
#include "kernelgate/testing/verify/sampling.h"

namespace kernelgate::testing {
namespace {

// Storing, fetching and comparing an element, in reads.
constexpr int64_t kCostOfAnElement = 16;
// Well above what it takes to wake a thread.
constexpr int64_t kReadsPerTask = 50'000;

// What Accepts allows, as one number.
double Bound(DType type, Bounded expected) {
  return expected.error + Spacing(type, std::abs(expected.value) + expected.error) / 2;
}

// An output as its reference sees it: numbered slices, which may be one element each.
class Slices {
 public:
  Slices(const Definition& definition, const Expectation& expectation)
      : expectation_(expectation),
        output_(expectation.output.state()),
        precision_(PrecisionOf(definition, expectation)),
        shape_(output_.shape()) {
    for (const int64_t axis : expectation.axes) length_ *= std::exchange(shape_[axis], 1);
  }

  // The output's, but 1 along a slice.
  const Shape& shape() const { return shape_; }
  int64_t count() const { return output_.layout().count / length_; }
  int64_t length() const { return length_; }

  int64_t SliceOf(int64_t element) const {
    const Index index = output_.IndexOf(element);
    int64_t number = 0;
    for (int axis = 0; axis < index.rank(); ++axis) {
      if (shape_[axis] > 1) number = number * shape_[axis] + index[axis];
    }
    return number;
  }

  // For references that keep every thread busy by themselves, which they cannot inside another
  // loop.
  void TakeOneAtATime() { one_at_a_time_ = true; }

  // Gives `expected` these slices' elements, and returns the reads that took. `cost` is about that
  // of one slice.
  int64_t Evaluate(const std::vector<int64_t>& chosen, int64_t cost, Expected& expected) const {
    std::atomic<int64_t> reads = 0;
    const auto in_parallel = [&](int64_t count, int64_t cost_of_each, const auto& body) {
      const bool alone = one_at_a_time_ && cost_of_each >= cost;
      ParallelFor(count, alone ? count : kReadsPerTask / cost_of_each,
                  [&](int64_t begin, int64_t end) {
                    internal::precision = precision_;
                    const int64_t before = reads_on_this_thread;
                    body(begin, end);
                    reads += reads_on_this_thread - before;
                  });
    };
    const int64_t elements = std::ssize(chosen) * length_;
    // With room for the last slice, which is evaluated apart.
    expected.numbers.reserve(elements + (count() > 1 ? length_ : 0));
    expected.values.reserve(expected.numbers.capacity());
    expected.numbers.resize(elements);
    expected.values.resize(elements);

    if (expectation_.element_reference) {
      in_parallel(elements, cost, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          expected.numbers[i] = chosen[i];
          expected.values[i] = expectation_.element_reference(output_.IndexOf(chosen[i]));
        }
      });
      return reads;
    }
    // In two steps, so that a few long slices keep every thread busy too.
    std::vector<Problem::ElementReference> references(chosen.size());
    in_parallel(std::ssize(chosen), cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        references[i] = expectation_.slice_reference(At(chosen[i]));
    });
    in_parallel(elements, cost / length_, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin / length_; i * length_ < end; ++i) {
        const Slice slice = At(chosen[i]);
        for (int64_t j = std::max(begin, i * length_); j < std::min(end, (i + 1) * length_); ++j) {
          const Index index = slice[j - i * length_];
          expected.numbers[j] = output_.Number(index);
          expected.values[j] = references[i](index);
        }
      }
    });
    return reads;
  }

 private:
  Slice At(int64_t number) const {
    Index origin = Index::Origin(static_cast<int>(shape_.size()));
    for (int axis = origin.rank() - 1; axis >= 0; --axis) {
      origin[axis] = number % shape_[axis];
      number /= shape_[axis];
    }
    return {output_.shape(), expectation_.axes, origin};
  }

  const Expectation& expectation_;
  const TensorState& output_;
  internal::Precision precision_;
  Shape shape_;
  int64_t length_ = 1;
  bool one_at_a_time_ = false;
};

// Of some of an output's checked elements.
struct Tally {
  double max_abs = 0;
  double max_over_bound = 0;
  int64_t wrong = 0;
  int64_t worst = 0;
  double worst_ratio = -1;

  // `later` is of elements that come after these.
  void Add(const Tally& later) {
    max_abs = std::max(max_abs, later.max_abs);
    max_over_bound = std::max(max_over_bound, later.max_over_bound);
    wrong += later.wrong;
    if (later.worst_ratio <= worst_ratio) return;
    worst = later.worst;
    worst_ratio = later.worst_ratio;
  }
};

Tally TallyOf(DType type, int64_t position, Bounded expected, double got) {
  const double distance = std::abs(got - expected.value);
  const double ratio = distance / Bound(type, expected);
  Tally tally = std::isfinite(ratio) ? Tally{distance, ratio} : Tally();
  if (Accepts(type, expected, got)) return tally;
  tally.wrong = 1;
  tally.worst = position;
  tally.worst_ratio = std::isnan(ratio) ? std::numeric_limits<double>::infinity() : ratio;
  return tally;
}

}  // namespace

internal::Precision PrecisionOf(const Definition& definition, const Expectation& expectation) {
  const DType compute_type = expectation.compute_type.value_or(definition.compute_type);
  if (!IsFloat(compute_type)) return {0, 0};
  const double spacing_at_one = Spacing(compute_type, 1);
  return {spacing_at_one / 2, Spacing(compute_type, 0) / spacing_at_one};
}

Expected ComputeExpected(const Definition& definition, const Expectation& expectation,
                         Effort effort, uint64_t seed, const std::vector<int64_t>& suspects) {
  if (expectation.output.state().layout().count == 0) return {};
  Slices slices(definition, expectation);

  // The last slice is always checked, and shows what one costs.
  const int64_t last_number = slices.count() - 1;
  const int64_t least_cost = kCostOfAnElement * slices.length();
  Expected last;
  const int64_t tabulations = tabulations_on_this_thread;
  int64_t cost = least_cost + slices.Evaluate({last_number}, least_cost, last);
  if (!definition.FirstMistake().ok()) return last;
  if (tabulations_on_this_thread > tabulations && cost > 64 * kReadsPerTask)
    slices.TakeOneAtATime();
  // It may be unlike the rest, as a convolution's corner lies mostly in the padding.
  constexpr int64_t kProbes = 16;
  if (slices.count() > 64 * kProbes && cost * 64 * kProbes < static_cast<int64_t>(effort)) {
    Expected probed;
    const std::vector<int64_t> probes = ChoosePoints(slices.shape(), kProbes, seed);
    cost = std::max(cost, least_cost + slices.Evaluate(probes, cost, probed) / std::ssize(probes));
  }

  const int64_t budget = static_cast<int64_t>(effort) / cost;
  std::vector<int64_t> chosen;
  const bool corners = effort != Effort::kProbe && effort != Effort::kQuick;
  if (budget > 0 || corners) chosen = ChoosePoints(slices.shape(), budget, seed);
  for (const int64_t suspect : suspects) {
    const int64_t number = slices.SliceOf(suspect);
    if (std::count(chosen.begin(), chosen.end(), number) == 0) chosen.push_back(number);
  }
  std::erase(chosen, last_number);
  if (chosen.empty()) return last;
  Expected expected;
  slices.Evaluate(chosen, cost, expected);
  expected.numbers.insert(expected.numbers.end(), last.numbers.begin(), last.numbers.end());
  expected.values.insert(expected.values.end(), last.values.begin(), last.values.end());
  return expected;
}

std::string NumberText(DType type, double value) {
  return absl::StrFormat("%.*g", IsFloat(type) ? 9 : 17, value);
}

bool Accepts(DType type, Bounded expected, double got) {
  if (std::isnan(expected.value)) return std::isnan(got);
  return std::isfinite(expected.error) && got >= RoundTo(type, expected.value - expected.error) &&
         got <= RoundTo(type, expected.value + expected.error);
}

absl::Status CheckComparable(const TensorState& output, double expected, double got) {
  // A reference rounds what lies just inside a limit of the type to that limit.
  constexpr double kSpacingAtLimit = 2048;
  if (!IsInexactInteger(output.type(), expected) &&
      !(IsInexactInteger(output.type(), got) && std::abs(got - expected) <= kSpacingAtLimit)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "the reference of %s gives %.17g, and past 2^53 it cannot tell integers apart: narrow the "
      "inputs' ranges, or check result<int64_t>() with Require",
      output.name(), expected));
}

absl::Status Compare(const TensorState& output, const Expected& expected,
                     const std::vector<double>& got, Errors& errors, bool nan_is_poison) {
  const DType type = output.type();
  for (size_t i = 0; (type == kI64 || type == kU64) && i < got.size(); ++i) {
    KG_RETURN_IF_ERROR(CheckComparable(output, expected.values[i].value, got[i]));
  }
  std::vector<Tally> parts(got.size() / kCheapItemsPerTask + 1);
  ParallelFor(std::ssize(got), kCheapItemsPerTask, [&](int64_t begin, int64_t end) {
    Tally part;
    for (int64_t i = begin; i < end; ++i) part.Add(TallyOf(type, i, expected.values[i], got[i]));
    parts[begin / kCheapItemsPerTask] = part;
  });
  Tally all;
  for (const Tally& part : parts) all.Add(part);
  for (const Bounded& value : expected.values) {
    if (!std::isfinite(value.value)) continue;
    errors.total_bound += value.error;
    errors.total_magnitude += std::abs(value.value);
  }
  errors.checked += std::ssize(got);
  errors.max_abs = std::max(errors.max_abs, all.max_abs);
  errors.max_over_bound = std::max(errors.max_over_bound, all.max_over_bound);
  if (all.wrong == 0) return absl::OkStatus();

  const int64_t worst = all.worst;
  const Bounded value = expected.values[worst];
  const char* hint = "";
  if (!std::isfinite(value.error)) {
    hint = " (the reference cannot bound its error on these inputs, so nothing would be checked)";
  } else if (nan_is_poison && std::isnan(got[worst])) {
    hint = " (NaN is the poison: never written, or computed from memory outside a tensor?)";
  }
  return absl::DataLossError(absl::StrFormat(
      "%d of %d checked elements of %s are wrong; the worst is %s%s: got %s, expected %s, "
      "bound %.3g%s",
      all.wrong, got.size(), output.name(), output.name(),
      ToString(output.IndexOf(expected.numbers[worst])), NumberText(type, got[worst]),
      NumberText(type, value.value), value.error == 0 ? 0 : Bound(type, value), hint));
}

}  // namespace kernelgate::testing
