#include "kernelgate/kernels/gemm/forms.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace kernelgate::kernels::gemm {
namespace {

constexpr int kAlignment = 16;
// A tensor map's strides are below this many bytes.
constexpr int64_t kStrideLimit = int64_t{1} << 40;

bool IsMapStride(int64_t elements, DType type) {
  const int64_t bytes = elements * SizeOf(type);
  return bytes % kAlignment == 0 && bytes < kStrideLimit;
}

bool NeedsNoConversion(const Problem& problem, const GemmOperand& operand, DType type) {
  return (operand.type == type || (type == kF8 && operand.type == kBF8)) && !problem.round_to_f8 &&
         (operand.along_k || SizeOf(type) == 2) && IsAligned(operand.data, kAlignment);
}

// The limits are those of a map with three spatial axes.
bool WindowSuits(const Problem& problem, Side side) {
  const GemmOperand& operand = problem.operand(side);
  const Window& window = problem.window(side);
  if (window.channel_stride != 1 || window.channels() * SizeOf(operand.type) % 128 != 0 ||
      (problem.batches > 1 && operand.batch_stride != window.channels()) ||
      !IsMapStride(window.image_stride, operand.type)) {
    return false;
  }
  // A map cannot repeat an element, or be empty.
  int64_t pixels = 1;
  for (int axis = 0; axis < kWindowAxes; ++axis) {
    pixels *= window.rows.sizes[axis].value();
    if (window.extents[axis] != 1 && (window.extents[axis] == 0 || window.axis_strides[axis] == 0))
      return false;
    const Corners corners = CornersOf(window, axis);
    if (std::min(corners.lower, corners.upper) < -16 ||
        std::max(corners.lower, corners.upper) > 15 ||
        std::abs((window.taps[axis] - 1) * window.dilation[axis]) > 15 || window.step[axis] > 8 ||
        !IsMapStride(window.axis_strides[axis], operand.type)) {
      return false;
    }
  }
  return window.image_stride != 0 || RowsOf(problem, side) == pixels;
}

template <class Tensor>
bool ResultSuits(const Problem& problem, const Tensor& tensor) {
  return tensor.type == problem.c.type && tensor.column_stride == 1 &&
         IsAligned(tensor.data, kAlignment) && IsMapStride(tensor.row_stride, tensor.type) &&
         (problem.batches == 1 || IsMapStride(tensor.batch_stride, tensor.type));
}

}  // namespace

bool SuitsAsyncCopies(const Problem& problem, Side side, DType type) {
  const GemmOperand& operand = problem.operand(side);
  const int64_t strides =
      operand.leading_dimension | (problem.batches > 1 ? operand.batch_stride : 0);
  return NeedsNoConversion(problem, operand, type) && operand.packing == GemmPacking::kPlain &&
         !problem.window(side).used && strides * SizeOf(type) % kAlignment == 0;
}

bool SuitsTensorMap(const Problem& problem, Side side, DType type) {
  const GemmOperand& operand = problem.operand(side);
  if (!NeedsNoConversion(problem, operand, type)) return false;
  if (problem.window(side).used) return WindowSuits(problem, side);
  if (!IsMapStride(operand.leading_dimension, type)) return false;
  if (operand.packing == GemmPacking::kPanels) return problem.batches == 1;
  return operand.leading_dimension >= ColumnsOf(problem, side) &&
         (problem.batches == 1 || IsMapStride(operand.batch_stride, type));
}

bool SuitsFragmentEpilogue(const Problem& problem, bool tensor_maps) {
  if (SizeOf(problem.c.type) != 2 || problem.c_pixels.used || problem.c.column_stride != 1 ||
      (problem.stages[0].activation > GemmActivation::kRelu && !IsIdle(problem.stages[1]))) {
    return false;
  }
  // The copy engine cuts a store off at the tensor's edge only in whole vectors.
  if (tensor_maps &&
      (!ResultSuits(problem, problem.c) || problem.n * SizeOf(problem.c.type) % kAlignment != 0))
    return false;
  return std::all_of(
      std::begin(problem.stages), std::end(problem.stages), [&](const GemmStage& stage) {
        return stage.combine == GemmCombine::kNone ||
               (tensor_maps && (!HasBoxedOperand(stage) || ResultSuits(problem, stage.operand)));
      });
}

}  // namespace kernelgate::kernels::gemm
