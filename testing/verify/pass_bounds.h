// How a pass changes what a reference's bounds accept.

#ifndef KERNELGATE_TESTING_VERIFY_PASS_BOUNDS_H_
#define KERNELGATE_TESTING_VERIFY_PASS_BOUNDS_H_

#include <vector>

#include "kernelgate/testing/problem/definition.h"
#include "kernelgate/testing/verify/expected.h"

namespace kernelgate::testing {

// Whether the pass leaves out an element whose bound is infinite, instead of failing. Those that do
// have values that the op's author did not choose.
bool SkipsUnbounded(const Pass& pass);

// Changes the bounds of an output's `values` to those of the pass. A value that the pass cannot
// judge gets an infinite bound.
void FitBounds(const Pass& pass, DType type, std::vector<Bounded>& values);

// The same, but it removes the elements that the pass leaves out, and lets a pass of hard values
// look for gross errors alone.
Expected FitToPass(const Definition& definition, const Pass& pass, const Expectation& expectation,
                   Expected expected);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_PASS_BOUNDS_H_
