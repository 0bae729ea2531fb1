// These predicates say which layouts cp.async and TMA can copy without help.
#ifndef KERNELGATE_KERNELS_GEMM_LAYOUTS_H_
#define KERNELGATE_KERNELS_GEMM_LAYOUTS_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/params.h"

namespace kernelgate::kernels::gemm {

// cp.async needs a plain matrix of `type` whose rows start on multiples of 16 bytes. It must also
// be K-major unless its elements have 16 bits, because ldmatrix and wgmma transpose only those.
bool CanUseCpAsync(const Problem& problem, Side side, DType type);

// TMA has the same needs, but also loads panels and most im2col views.
bool CanUseTma(const Problem& problem, Side side, DType type);

// Returns whether Hopper's epilogue can work on the accumulators in their registers. C must be 16
// bits wide, and only the last activation may be other than ReLU. With `tma`, TMA stores C and
// loads the epilogue's operands of C's type, while f32 operands are read directly. Without it, the
// epilogue can have no operands.
bool CanUseRegisterEpilogue(const Problem& problem, bool tma);
KERNELGATE_HOST_DEVICE constexpr bool HasTmaOperand(const GemmEpilogueOp& op) {
  return op.combine != GemmCombine::kNone && op.operand.type != kF32;
}

// Returns an operand's im2col view without the rounding of Problem::stored_channels. TMA reads the
// channels past the stored ones as zeros. The exception is B in a data gradient, whose rows are
// rounded instead. TMA fills those with the next tap's weights, which meet the zeros of A.
Im2col AsStored(const Problem& problem, Side side);

// These are the corners of the bounding box of an im2col tensor map, on one axis: the first tap's
// lowest position from the start of the axis, and its highest from the end. TMA's offsets cannot be
// negative, so taps that run backwards count from their other end, and tap 0 is at `first_offset`.
struct Corners {
  int64_t lower;
  int64_t upper;
  int first_offset;
};
KERNELGATE_HOST_DEVICE inline Corners CornersOf(const Im2col& im2col, int axis) {
  const int reach = (im2col.taps[axis] - 1) * im2col.dilation[axis];
  const int first_offset = reach < 0 ? -reach : 0;
  const int64_t lower = im2col.origin[axis] - first_offset;
  const int64_t last =
      lower + (int64_t{im2col.rows.sizes[axis].value()} - 1) * im2col.traversal_strides[axis];
  return {lower, last - (im2col.extents[axis] - 1), first_offset};
}

// These return the rows and the columns of an operand as they lie in memory.
inline int64_t RowsOf(const Problem& problem, Side side) {
  return problem.operand(side).k_major ? problem.extent(side) : problem.k;
}
inline int64_t ColumnsOf(const Problem& problem, Side side) {
  return problem.operand(side).k_major ? problem.k : problem.extent(side);
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_LAYOUTS_H_
