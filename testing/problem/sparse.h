// Tensors whose strides spread a few elements over gigabytes. They show 32-bit offsets, and the
// emulator can afford them if only the memory near the elements is ever looked at.

#ifndef KERNELGATE_TESTING_PROBLEM_SPARSE_H_
#define KERNELGATE_TESTING_PROBLEM_SPARSE_H_

#include <cstdint>
#include <vector>

#include "kernelgate/testing/problem/definition.h"

namespace kernelgate::testing {

// Both ends are in bytes, from a tensor's first element.
struct ByteRange {
  int64_t begin;
  int64_t end;
};

bool IsSparse(const TensorState& tensor);

// Returns the pages that hold a sparse tensor's elements, in order, or any other tensor's whole
// span.
std::vector<ByteRange> RangesInUse(const TensorState& tensor);

// Returns the bytes that the tensors take on the emulator.
double TouchedBytes(const Definition& definition);

// Whether an offset in bytes into some sparse tensor overflows an int.
bool HasFarOffsets(const Definition& definition);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_PROBLEM_SPARSE_H_
