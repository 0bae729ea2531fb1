// The element reference that ExpectHost gives an output.

#ifndef KERNELGATE_TESTING_PROBLEM_HOST_ELEMENT_H_
#define KERNELGATE_TESTING_PROBLEM_HOST_ELEMENT_H_

#include <cmath>

#include "kernelgate/testing/problem.h"
#include "kernelgate/testing/problem/tensor_state.h"

namespace kernelgate::testing {

// It has a type of its own so that its tolerance can be read without running the reference.
struct HostElement {
  Bounded operator()(const Index& index) const {
    const double value = output.state().HostValue(index);
    if (!std::isfinite(value)) return value;
    return {value, tolerance.absolute + tolerance.relative * std::abs(value)};
  }

  Tensor output;
  Tolerance tolerance;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_PROBLEM_HOST_ELEMENT_H_
