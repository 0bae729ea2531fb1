// Describes the input of a batch norm or a reduction to its launcher.
#ifndef KERNELGATE_KERNELS_ROWS_REDUCTION_SHAPE_H_
#define KERNELGATE_KERNELS_ROWS_REDUCTION_SHAPE_H_

#include <cstdint>

namespace kernelgate::kernels {

inline constexpr int kMaxReductionRank = 6;

// The tensor is packed and row-major, and each axis is either reduced or invariant. Results have
// the shape of the invariant axes, and are packed and row-major too.
struct ReductionShape {
  int rank = 0;
  int64_t extents[kMaxReductionRank] = {};
  // Bit i is set if axis i is reduced.
  uint32_t axes = 0;
};

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_ROWS_REDUCTION_SHAPE_H_
