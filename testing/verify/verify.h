// Checks a kernel against its reference. A wrong result is a DataLoss error.

#ifndef KERNELGATE_TESTING_VERIFY_VERIFY_H_
#define KERNELGATE_TESTING_VERIFY_VERIFY_H_

#include <set>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/verify/expected.h"
#include "kernelgate/testing/verify/shared_work.h"

namespace kernelgate::testing {

// Checks what the last call left, on the random pass's inputs.
absl::StatusOr<Errors> VerifyLastCall(Instance& instance, Effort effort);

// The bound of a very long sum is too wide to show a lost part of it. If the bounds behind `errors`
// were that wide, this runs the op's exact pass, if it has one. That replaces the inputs.
absl::Status VerifyExactlyIfLoose(Instance& instance, const Errors& errors, Effort effort);

// Runs every pass, a second call, and the audit. Returns the forgeries that the audit rejected.
// `shared` is for a process that checks each case on several devices.
absl::StatusOr<std::set<std::string_view>> VerifyEveryPass(Instance& instance,
                                                           SharedWork* shared = nullptr);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_VERIFY_H_
