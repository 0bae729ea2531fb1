#include "kernelgate/testing/verify/expected.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/spec/encoding.h"
#include "kernelgate/testing/spec/parallel.h"
#include "kernelgate/testing/spec/sampling.h"
#include "kernelgate/testing/tabulate.h"

namespace kernelgate::testing {
namespace {

// Storing, fetching and comparing an element costs as much as this many reads.
constexpr int64_t kCostOfAnElement = 16;
// This many reads take far longer than waking a thread.
constexpr int64_t kReadsPerTask = 50'000;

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

  // Returns the output's shape, with 1 for each axis along a slice.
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

  // Use this for references that spread their own work over the threads, which they cannot do
  // inside another parallel loop.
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
    // This leaves room for the last slice, which is evaluated apart.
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
    // This takes two steps, so that a few long slices keep every thread busy too.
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

}  // namespace

internal::Precision PrecisionOf(const Definition& definition, const Expectation& expectation) {
  const DType compute_type = expectation.compute_type.value_or(definition.compute_type);
  if (!IsFloat(compute_type)) return {0, 0};
  const double spacing_at_one = Spacing(compute_type, 1);
  return {spacing_at_one / 2, Spacing(compute_type, 0) / spacing_at_one,
          definition.MayTruncate(expectation) ? definition.truncation : internal::Truncation{}};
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
  // That slice may be unlike the rest, as a convolution's corner lies mostly in the padding.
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
  const std::string failure = CompareWithReference(
      {output.name(), type, [&](int64_t number) { return ToString(output.IndexOf(number)); }},
      expected, got, errors, nan_is_poison);
  return failure.empty() ? absl::OkStatus() : absl::DataLossError(failure);
}

}  // namespace kernelgate::testing
