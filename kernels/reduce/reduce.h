// Reduces a tensor over any set of its axes.
#ifndef KERNELGATE_KERNELS_REDUCE_REDUCE_H_
#define KERNELGATE_KERNELS_REDUCE_REDUCE_H_

#include <cstdint>

#include "kernelgate/kernels/rows/reduction_shape.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// Sums are taken in f32, in an order that the shape and the device fix. Of equal extremes the
// first wins; -0 equals +0, and without an index either may be the result. NaN beats every number,
// and the first NaN wins. kAbsMax gives the magnitude.
enum class Reduction { kSum, kMean, kMin, kMax, kAbsMax };

constexpr bool HasIndex(Reduction reduction) {
  return reduction != Reduction::kSum && reduction != Reduction::kMean;
}

struct ReduceArgs {
  // x and y are f32, f16 or bf16.
  DType type = kF16;
  Reduction reduction = Reduction::kSum;
  // No reduced axis may be empty, unless y is.
  ReductionShape shape = {};
  const void* x = nullptr;
  // y is overwritten.
  void* y = nullptr;
  // If HasIndex(), this optional output gets the extreme's row-major position on the reduced axes.
  int32_t* index = nullptr;
  // The workspace has at least ReduceWorkspaceBytes(), is aligned to 16 bytes, and may hold
  // anything.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// A workspace size is for the current device, and is often 0. The pointers may still be null.
int64_t ReduceWorkspaceBytes(const ReduceArgs& args);

LaunchStatus Reduce(const ReduceArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_REDUCE_REDUCE_H_
