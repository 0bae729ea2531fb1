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

// A forgery is a deliberately wrong output. With fewer changes than this, one could lie within
// sound bounds by chance.
inline constexpr int64_t kMinChanges = 8;
// An output with fewer elements gets only this forgery, and accepting it is no error.
inline constexpr std::string_view kSmallForgery = "zeros in its few values";

// Forges each output of `call`, which must be the last call, in each way, and adds the ways that
// its checks reject to `rejected`. Returns FailedPrecondition if they accept a forgery that changes
// several right values.
absl::Status Audit(const Instance& instance, const CheckedCall& call,
                   std::set<std::string_view>& rejected);

// Does the same for a pass that the op defines, but only for outputs whose reference is exact. Such
// an output may be a mask that no ordinary input sets.
absl::Status AuditExactOutputs(const Definition& definition, const CheckedCall& call,
                               std::set<std::string_view>& rejected);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_AUDIT_H_
