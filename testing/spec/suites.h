// Named sets of cases that span ops: those of Op::Suite.

#ifndef KERNELGATE_TESTING_SPEC_SUITES_H_
#define KERNELGATE_TESTING_SPEC_SUITES_H_

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/testing/spec/cases.h"

namespace kernelgate::testing {

std::set<std::string> SuitesOf(const OpSpec& op);

// Those of `cases` that are in one of `suites`, or all if none is named. The emulator has cases of
// its own, which stand for an op in each of its suites.
absl::StatusOr<std::vector<Case>> InSuites(std::vector<Case> cases,
                                           const std::vector<std::string>& suites, bool emulated);

// The same, but a suite that none of `cases` is in is an error.
absl::StatusOr<std::vector<Case>> SelectSuites(std::vector<Case> cases,
                                               const std::vector<std::string>& suites,
                                               bool emulated);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_SUITES_H_
