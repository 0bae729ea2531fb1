// Adjusts a reference's error bounds to the input values of a pass.

#ifndef KERNELGATE_TESTING_VERIFY_PASS_BOUNDS_H_
#define KERNELGATE_TESTING_VERIFY_PASS_BOUNDS_H_

#include <vector>

#include "kernelgate/testing/problem/definition.h"
#include "kernelgate/testing/verify/expected.h"

namespace kernelgate::testing {

// Whether the pass leaves out an element whose bound is infinite, instead of failing. Passes do so
// if the op's author did not choose their values.
bool SkipsUnbounded(const Pass& pass);

// Changes the bounds of an output's `values` to those of the pass. A value that the pass cannot
// judge gets an infinite bound.
void FitBounds(const Pass& pass, DType type, std::vector<Bounded>& values);

// Does the same, but also removes the elements that the pass leaves out, and lets a pass of hard
// values look only for gross errors.
Expected FitToPass(const Definition& definition, const Pass& pass, const Expectation& expectation,
                   Expected expected);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_PASS_BOUNDS_H_
