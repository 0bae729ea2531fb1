// Proves that a check can fail, by showing it outputs that are plainly wrong.

#ifndef KERNELGATE_TESTING_AUDIT_H_
#define KERNELGATE_TESTING_AUDIT_H_

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kernelgate/testing/expected.h"

namespace kernelgate::testing {

inline constexpr std::array<std::string_view, 4> kForgeries = {
    "zeros", "a constant", "a shifted output", "a missing tail"};

// Forges `got` in each way that would change several of the right values, and adds that way to
// `rejected`. FailedPrecondition if the bounds accept such a forgery.
absl::Status Audit(const TensorState& output, const Expected& expected,
                   const std::vector<double>& got, std::set<std::string_view>& rejected);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_AUDIT_H_
