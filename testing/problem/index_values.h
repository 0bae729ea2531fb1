// Values for inputs that hold indices. Each is computed from its position and the tensor's seed,
// so that a few can be had without the rest. Where a pass draws the end of a tensor again, only
// that end changes.

#ifndef KERNELGATE_TESTING_PROBLEM_INDEX_VALUES_H_
#define KERNELGATE_TESTING_PROBLEM_INDEX_VALUES_H_

#include <cstdint>

#include "kernelgate/testing/problem/tensor_state.h"

namespace kernelgate::testing {

// Each run of `length` elements holds distinct numbers below `limit`.
Transform DistinctValues(const TensorState& tensor, int64_t length, int64_t limit);

// The values rise from 0 to `total`.
Transform OffsetValues(const TensorState& tensor, int64_t total);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_PROBLEM_INDEX_VALUES_H_
