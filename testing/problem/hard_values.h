// The inputs that ordinary random values leave out: large ones of one sign, and special ones.

#ifndef KERNELGATE_TESTING_PROBLEM_HARD_VALUES_H_
#define KERNELGATE_TESTING_PROBLEM_HARD_VALUES_H_

#include "kernelgate/testing/problem/definition.h"

namespace kernelgate::testing {

// Whether the definition leaves the values of this tensor open, so that they may be large.
bool GetsHardValues(const Definition& definition, const TensorState& tensor);

// Returns the smallest magnitude of a pass's floats. The largest is four times that.
double HardMagnitude(DType compute_type, const Pass& pass);

// `number` counts the inputs before this one that get hard values.
Range HardRange(DType type, DType compute_type, const Pass& pass, int number);

// Adds the passes that SpecialValues asked for, once every input is known.
void AddSpecialValues(Definition& definition);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_PROBLEM_HARD_VALUES_H_
