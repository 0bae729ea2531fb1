#include "kernelgate/kernels/gemm/layouts.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace kernelgate::kernels::gemm {
namespace {

constexpr int kAlignment = 16;
// A tensor map's strides are below this many bytes.
constexpr int64_t kStrideLimit = int64_t{1} << 40;

bool IsTmaStride(int64_t elements, DType type) {
  const int64_t bytes = elements * SizeOf(type);
  return bytes % kAlignment == 0 && bytes < kStrideLimit;
}

bool NeedsNoConversion(const Problem& problem, const GemmOperand& operand, DType type) {
  return (operand.type == type || (type == kF8 && operand.type == kBF8)) && !problem.round_to_f8 &&
         (operand.k_major || SizeOf(type) == 2) && IsAligned(operand.data, kAlignment);
}

// cuTensorMapEncodeIm2col sets these limits for a tensor of rank 5.
bool CanUseTmaIm2col(const Problem& problem, Side side) {
  const GemmOperand& operand = problem.operand(side);
  // One load takes 128 bytes of channels, which must not reach into the next tap or group.
  const int channels = problem.im2col(side).channels();
  if (channels * int64_t{SizeOf(operand.type)} % 128 != 0 &&
      (problem.batches > 1 || ColumnsOf(problem, side) != channels)) {
    return false;
  }
  const Im2col im2col = AsStored(problem, side);
  if (im2col.channel_stride != 1 ||
      (problem.batches > 1 && operand.batch_stride != im2col.channels()) ||
      !IsTmaStride(im2col.image_stride, operand.type)) {
    return false;
  }
  // A tensor map cannot broadcast an element, or be empty.
  int64_t pixels = 1;
  for (int axis = 0; axis < kSpatialAxes; ++axis) {
    pixels *= problem.im2col(side).rows.sizes[axis].value();
    if (im2col.extents[axis] != 1 && (im2col.extents[axis] == 0 || im2col.axis_strides[axis] == 0))
      return false;
    const Corners corners = CornersOf(im2col, axis);
    if (std::min(corners.lower, corners.upper) < -16 ||
        std::max(corners.lower, corners.upper) > 15 ||
        std::abs((im2col.taps[axis] - 1) * im2col.dilation[axis]) > 15 ||
        im2col.traversal_strides[axis] > 8 ||
        !IsTmaStride(im2col.axis_strides[axis], operand.type)) {
      return false;
    }
  }
  return im2col.image_stride != 0 || RowsOf(problem, side) == pixels;
}

template <class Tensor>
bool CanUseTmaInEpilogue(const Problem& problem, const Tensor& tensor) {
  return tensor.type == problem.c.type && tensor.column_stride == 1 &&
         IsAligned(tensor.data, kAlignment) && IsTmaStride(tensor.row_stride, tensor.type) &&
         (problem.batches == 1 || IsTmaStride(tensor.batch_stride, tensor.type));
}

}  // namespace

Im2col AsStored(const Problem& problem, Side side) {
  Im2col im2col = problem.im2col(side);
  if (problem.stored_channels == 0) return im2col;
  constexpr int kLast = kSpatialAxes - 1;
  if (problem.a.k_major && !problem.operand(side).k_major) {
    im2col.rows.sizes[kLast] = device::Divisor(problem.stored_channels);
    im2col.extents[kLast] = problem.stored_channels;
  } else {
    im2col.columns.sizes[kLast] = device::Divisor(problem.stored_channels);
  }
  return im2col;
}

bool CanUseCpAsync(const Problem& problem, Side side, DType type) {
  const GemmOperand& operand = problem.operand(side);
  const int64_t strides =
      operand.leading_dimension | (problem.batches > 1 ? operand.batch_stride : 0);
  return NeedsNoConversion(problem, operand, type) && operand.packing == GemmPacking::kPlain &&
         !problem.im2col(side).used && strides * SizeOf(type) % kAlignment == 0;
}

bool CanUseTma(const Problem& problem, Side side, DType type) {
  const GemmOperand& operand = problem.operand(side);
  if (!NeedsNoConversion(problem, operand, type)) return false;
  if (problem.im2col(side).used) return CanUseTmaIm2col(problem, side);
  if (!IsTmaStride(operand.leading_dimension, type)) return false;
  if (operand.packing == GemmPacking::kPanels) return problem.batches == 1;
  return operand.leading_dimension >= ColumnsOf(problem, side) &&
         (problem.batches == 1 || IsTmaStride(operand.batch_stride, type));
}

bool CanUseRegisterEpilogue(const Problem& problem, bool tma) {
  if (SizeOf(problem.c.type) != 2 || problem.c_pixels.used || problem.c.column_stride != 1 ||
      (problem.epilogue[0].activation > GemmActivation::kRelu && !IsNoOp(problem.epilogue[1]))) {
    return false;
  }
  // TMA clips a store at the tensor's edge only in whole vectors of 16 bytes.
  if (tma && (!CanUseTmaInEpilogue(problem, problem.c) ||
              problem.n * SizeOf(problem.c.type) % kAlignment != 0))
    return false;
  return std::all_of(
      std::begin(problem.epilogue), std::end(problem.epilogue), [&](const GemmEpilogueOp& op) {
        return op.combine == GemmCombine::kNone ||
               (tma && (!HasTmaOperand(op) || CanUseTmaInEpilogue(problem, op.operand)));
      });
}

}  // namespace kernelgate::kernels::gemm
