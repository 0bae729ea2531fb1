// Checks what Require and ExpectList ask of the outputs, which must have been fetched to the host.

#ifndef KERNELGATE_TESTING_VERIFY_CONDITIONS_H_
#define KERNELGATE_TESTING_VERIFY_CONDITIONS_H_

#include <cstdint>
#include <map>

#include "absl/status/statusor.h"
#include "kernelgate/testing/problem/definition.h"
#include "kernelgate/testing/verify/expected.h"
#include "kernelgate/testing/verify/lists.h"

namespace kernelgate::testing {

struct CheckedCondition {
  int64_t checked = 0;
  // Holds the checked rows of a list, by their numbers.
  std::map<int64_t, CheckedRow> rows = {};
};

// Checks as many indices or rows as the effort allows. Returns DataLoss if the condition does not
// hold.
absl::StatusOr<CheckedCondition> CheckCondition(const Definition& definition,
                                                const Condition& condition, const Pass& pass,
                                                Effort effort, uint64_t seed);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_CONDITIONS_H_
