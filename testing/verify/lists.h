// Checks one row of the outputs of ExpectList.

#ifndef KERNELGATE_TESTING_VERIFY_LISTS_H_
#define KERNELGATE_TESTING_VERIFY_LISTS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "kernelgate/testing/problem/definition.h"

namespace kernelgate::testing {

struct CheckedRow {
  // The elements after these do not matter. It is 0 for a row that the pass cannot judge.
  int64_t length = 0;
  // This hash of the items ignores their order. It is 0 if a tie left the kernel a choice of items.
  uint64_t hash = 0;
};

// Runs the reference of one row.
ExpectedList ItemsOf(const Definition& definition, const Condition& list, const Index& row);

// Call ShowResults on the outputs first. Returns DataLoss if the row is wrong.
absl::StatusOr<CheckedRow> CheckRow(const Definition& definition, const Condition& list,
                                    const Pass& pass, const Index& row);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_LISTS_H_
