// Chooses the sets of input values that a case is called with.

#ifndef KERNELGATE_TESTING_VERIFY_PASSES_H_
#define KERNELGATE_TESTING_VERIFY_PASSES_H_

#include <cstdint>
#include <vector>

#include "kernelgate/testing/problem/definition.h"

namespace kernelgate::testing {

// Returns the passes in the order in which they must run. `passed_elsewhere` leaves out those that
// need not be repeated for a case that has passed on another device.
std::vector<Pass> PassesOf(const Definition& definition, bool passed_elsewhere);

// Chooses the magnitude for a pass of hard values: the first level at which the references stay
// finite, or else the first at which most of their values do. It changes the values that the host
// sees.
int ChooseHardLevel(const Definition& definition, Pass pass, uint64_t seed);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_PASSES_H_
