// The reference values of one output, and their comparison with what a kernel wrote.

#ifndef KERNELGATE_TESTING_VERIFY_EXPECTED_H_
#define KERNELGATE_TESTING_VERIFY_EXPECTED_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernelgate/testing/problem/definition.h"
#include "kernelgate/testing/spec/bounded.h"

namespace kernelgate::testing {

// In reads of an input element by the reference, which take some nanoseconds each.
// All but kProbe and kQuick check an output's corners, whatever they cost.
enum class Effort : int64_t {
  kProbe = 6'000,
  kSpot = 30'000,
  kQuick = 1'000'000,
  kStandard = 16'000'000,
  kThorough = 40'000'000,
  kUnlimited = INT64_MAX
};

struct Expected {
  std::vector<int64_t> numbers;
  std::vector<Bounded> values;
};

// What a reference's arithmetic must be set to while it runs.
internal::Precision PrecisionOf(const Definition& definition, const Expectation& expectation);

// The elements to check with this effort: all of a small output. `suspects` are added to them.
// The result does not depend on the number of threads.
Expected ComputeExpected(const Definition& definition, const Expectation& expectation,
                         Effort effort, uint64_t seed, const std::vector<int64_t>& suspects);

// For messages: enough digits to tell two integers, or two values of f32, apart.
std::string NumberText(DType type, double value);

// Whether `got` is what some value within the bound rounds to. An infinite bound accepts nothing.
bool Accepts(DType type, Bounded expected, double got);

struct Errors {
  int64_t checked = 0;
  double max_abs = 0;
  double max_over_bound = 0;
  // Of the finite expected values: the sums of their bounds and of their magnitudes.
  double total_bound = 0;
  double total_magnitude = 0;
};

// InvalidArgument if these are 64-bit integers that a double cannot tell from their neighbours.
absl::Status CheckComparable(const TensorState& output, double expected, double got);

// Adds to `errors`. DataLoss, with the worst element, if any is outside its bound.
// `nan_is_poison` says that the inputs are too mild to explain a NaN.
absl::Status Compare(const TensorState& output, const Expected& expected,
                     const std::vector<double>& got, Errors& errors, bool nan_is_poison = true);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_EXPECTED_H_
