// Which operands and results each kind of copy can take as they are. Plain C++.
#ifndef KERNELGATE_KERNELS_GEMM_FORMS_H_
#define KERNELGATE_KERNELS_GEMM_FORMS_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/job.h"

namespace kernelgate::kernels::gemm {

// Whether it is a plain matrix of `type` whose rows start on multiples of 16 bytes, in a layout
// that matrix instructions read: they transpose only 16-bit elements.
bool SuitsAsyncCopies(const Problem& problem, Side side, DType type);

// The same for Hopper's tensor maps, which also take panels and most windows.
bool SuitsTensorMap(const Problem& problem, Side side, DType type);

// Whether Hopper's epilogue can leave the results where wgmma put them. C must be 16 bits wide, and
// any activation but the last ReLU. With `tensor_maps`, those carry C, and the stages' operands of
// its type; f32 operands are read directly. Without, there can be no operands.
bool SuitsFragmentEpilogue(const Problem& problem, bool tensor_maps);
KERNELGATE_HOST_DEVICE constexpr bool HasBoxedOperand(const GemmStage& stage) {
  return stage.combine != GemmCombine::kNone && stage.operand.type != kF32;
}

// The least and the greatest position of a window's first tap, as a tensor map counts them: from
// the first element of the axis, and from its last. Taps that run backwards are counted from their
// other end, so `first_offset` is that of tap 0.
struct Corners {
  int64_t lower;
  int64_t upper;
  int first_offset;
};
KERNELGATE_HOST_DEVICE inline Corners CornersOf(const Window& window, int axis) {
  const int reach = (window.taps[axis] - 1) * window.dilation[axis];
  const int first_offset = reach < 0 ? -reach : 0;
  const int64_t lower = window.origin[axis] - first_offset;
  const int64_t last = lower + (int64_t{window.rows.sizes[axis].value()} - 1) * window.step[axis];
  return {lower, last - (window.extents[axis] - 1), first_offset};
}

// The rows and columns of an operand, as they lie in memory.
inline int64_t RowsOf(const Problem& problem, Side side) {
  return problem.operand(side).along_k ? problem.extent(side) : problem.k;
}
inline int64_t ColumnsOf(const Problem& problem, Side side) {
  return problem.operand(side).along_k ? problem.k : problem.extent(side);
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_FORMS_H_
