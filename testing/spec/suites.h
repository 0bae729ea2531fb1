// A suite is a named set of cases that spans ops. Op::Suite adds cases to one.

#ifndef KERNELGATE_TESTING_SPEC_SUITES_H_
#define KERNELGATE_TESTING_SPEC_SUITES_H_

#include <set>
#include <string>
#include <vector>

#include "kernelgate/testing/spec/cases.h"

namespace kernelgate::testing {

std::set<std::string> SuitesOf(const OpSpec& op);

// Keeps the cases that are in one of `suites`, or all if none is named. The emulator has cases of
// its own, which stand for an op in each of its suites.
std::vector<Case> InSuites(std::vector<Case> cases, const std::vector<std::string>& suites,
                           bool emulated);

// Does the same, but throws std::invalid_argument if a suite has none of `cases`.
std::vector<Case> SelectSuites(std::vector<Case> cases, const std::vector<std::string>& suites,
                               bool emulated);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_SUITES_H_
