// Checks what one call of an op has left. A wrong result is a DataLoss error.

#ifndef KERNELGATE_TESTING_VERIFY_CHECK_CALL_H_
#define KERNELGATE_TESTING_VERIFY_CHECK_CALL_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/verify/conditions.h"
#include "kernelgate/testing/verify/expected.h"
#include "kernelgate/testing/verify/shared_work.h"

namespace kernelgate::testing {

// Both are empty for a second call whose output is the same as the first's.
struct CheckedOutput {
  std::shared_ptr<const Expected> expected = nullptr;
  std::vector<double> got = {};
};

struct CheckedCall {
  // This hash covers every output.
  std::map<const TensorState*, harness::ScanResult> scans;
  // These are in the order of the definition's expectations, and of its conditions.
  std::vector<CheckedOutput> outputs;
  std::vector<CheckedCondition> conditions;
  Errors errors;
};

struct CallCheck {
  Pass pass = {};
  Effort effort = Effort::kThorough;
  // This is another call on the same inputs, whose references can be reused.
  const CheckedCall* same_inputs = nullptr;
  // This is the call before, on other inputs. If a wrong output equals that call's, the message
  // says that the op reused an old result.
  const CheckedCall* other_inputs = nullptr;
  SharedWork* shared = nullptr;
};

// Also fails if the call wrote to an input, or outside a tensor.
absl::StatusOr<CheckedCall> CheckLastCall(Instance& instance, CallCheck check);

// Returns DataLoss if two calls on the same inputs differ in what the op's contract determines.
absl::Status CheckIdentical(const Definition& definition, const CheckedCall& first,
                            const CheckedCall& second);

absl::Status WithContext(const std::string& context, const absl::Status& status);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_CHECK_CALL_H_
