// Proves that a check can fail, by showing it outputs that are plainly wrong.

#ifndef KERNELGATE_TESTING_AUDIT_H_
#define KERNELGATE_TESTING_AUDIT_H_

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kernelgate/testing/expected.h"

namespace kernelgate::testing {

inline constexpr std::array<std::string_view, 4> kForgeries = {
    "zeros", "a constant", "a shifted output", "a missing tail"};

// With fewer changes, a forgery could lie within sound bounds by chance.
inline constexpr int64_t kFewestChanges = 8;
// The one forgery that an output with fewer elements has. Accepting it is no error.
inline constexpr std::string_view kSmallForgery = "zeros in its few values";

// Forges `got` in each way that would change several of the right values, and adds that way to
// `rejected`. FailedPrecondition if the bounds accept such a forgery.
absl::Status Audit(const TensorState& output, const Expected& expected,
                   const std::vector<double>& got, std::set<std::string_view>& rejected);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_AUDIT_H_
