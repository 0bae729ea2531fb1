// Reductions over any set of a tensor's axes.
#ifndef KERNELGATE_KERNELS_REDUCE_REDUCE_H_
#define KERNELGATE_KERNELS_REDUCE_REDUCE_H_

#include <cstdint>

#include "kernelgate/kernels/rows/split.h"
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
  // Of x and y: f32, f16 or bf16.
  DType type = kF16;
  Reduction reduction = Reduction::kSum;
  // No reduced axis may be empty, unless y is.
  SplitShape shape = {};
  const void* x = nullptr;
  // It is overwritten.
  void* y = nullptr;
  // Optional, where HasIndex(): the winner's row-major position among the reduced axes.
  int32_t* index = nullptr;
  // At least ReduceWorkspaceBytes(), aligned to 16 bytes. What it holds does not matter.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// For the current device; often 0. It does not depend on the pointers, which may still be null.
int64_t ReduceWorkspaceBytes(const ReduceArgs& args);

LaunchStatus Reduce(const ReduceArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_REDUCE_REDUCE_H_
