// The reference values of one output, and their comparison with what a kernel wrote.

#ifndef KERNELGATE_TESTING_VERIFY_EXPECTED_H_
#define KERNELGATE_TESTING_VERIFY_EXPECTED_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "kernelgate/testing/problem/definition.h"
#include "kernelgate/testing/spec/comparison.h"

namespace kernelgate::testing {

// An effort is a budget of the reference's reads of input elements, which take nanoseconds each.
// All but kProbe and kQuick check an output's corners, whatever they cost.
enum class Effort : int64_t {
  kProbe = 6'000,
  kSpot = 30'000,
  kQuick = 1'000'000,
  kStandard = 16'000'000,
  kThorough = 40'000'000,
  kUnlimited = INT64_MAX
};

// Returns the precision that Bounded arithmetic must have while this reference runs.
internal::Precision PrecisionOf(const Definition& definition, const Expectation& expectation);

// Chooses and computes the elements to check, which are all of a small output. `suspects` are added
// to them. The result does not depend on the number of threads.
Expected ComputeExpected(const Definition& definition, const Expectation& expectation,
                         Effort effort, uint64_t seed, const std::vector<int64_t>& suspects);

// Returns InvalidArgument if these are 64-bit integers that a double cannot tell from their
// neighbours.
absl::Status CheckComparable(const TensorState& output, double expected, double got);

// Calls CompareWithReference, and returns its failure as DataLoss.
absl::Status Compare(const TensorState& output, const Expected& expected,
                     const std::vector<double>& got, Errors& errors, bool nan_is_poison = true);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_EXPECTED_H_
