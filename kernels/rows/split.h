// What the launchers of batch norm and of reductions say of a tensor. Plain C++.
#ifndef KERNELGATE_KERNELS_ROWS_SPLIT_H_
#define KERNELGATE_KERNELS_ROWS_SPLIT_H_

#include <cstdint>

namespace kernelgate::kernels {

inline constexpr int kMaxSplitRank = 6;

// A packed row-major tensor, with its axes split into those that are reduced and those that are
// kept. What there is one of for each kept position is packed row-major too.
struct SplitShape {
  int rank = 0;
  int64_t extents[kMaxSplitRank] = {};
  // Bit i is set if axis i is reduced.
  uint32_t axes = 0;
};

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_ROWS_SPLIT_H_
