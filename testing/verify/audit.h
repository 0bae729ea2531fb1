// Proves that a check can fail, by showing it outputs that are plainly wrong.

#ifndef KERNELGATE_TESTING_VERIFY_AUDIT_H_
#define KERNELGATE_TESTING_VERIFY_AUDIT_H_

#include <array>
#include <cstdint>
#include <set>
#include <string_view>

#include "absl/status/status.h"
#include "kernelgate/testing/verify/check_call.h"

namespace kernelgate::testing {

inline constexpr std::array<std::string_view, 4> kForgeries = {
    "zeros", "a constant", "a shifted output", "a missing tail"};

// With fewer changes, a forgery could lie within sound bounds by chance.
inline constexpr int64_t kMinChanges = 8;
// The one forgery that an output with fewer elements has. Accepting it is no error.
inline constexpr std::string_view kSmallForgery = "zeros in its few values";

// Forges each output of `call`, the last one, in each way, and adds the ways that its checks reject
// to `rejected`. FailedPrecondition if they accept a forgery that changes several right values.
absl::Status Audit(const Instance& instance, const CheckedCall& call,
                   std::set<std::string_view>& rejected);

// Does the same for a pass that the op defines, but only for outputs whose reference is exact. A
// mask may be set by no ordinary input.
absl::Status AuditExactOutputs(const Definition& definition, const CheckedCall& call,
                               std::set<std::string_view>& rejected);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_AUDIT_H_
