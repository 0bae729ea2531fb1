#include "kernelgate/ops/gemm/support/matrix.h"

#include <algorithm>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::ops {

Shape MatrixLayout::shape() const {
  return batches ? Shape{*batches, rows, columns} : Shape{rows, columns};
}

TensorOptions MatrixLayout::options() const {
  const int64_t leading =
      leading_dimension != 0 ? leading_dimension : std::max<int64_t>(row_major ? columns : rows, 1);
  Shape strides = row_major ? Shape{leading, 1} : Shape{1, leading};
  // A size that would overflow is refused as the tensor is declared.
  const int64_t lines = row_major ? rows : columns;
  if (batches)
    strides.insert(strides.begin(),
                   kernels::ProductFits(lines, leading) ? lines * leading : INT64_MAX);
  return {.strides = strides, .misalign = misalign};
}

kernels::GemmTensor<void*> AsResult(const Tensor& matrix, Pointers pointers) {
  const Shape& strides = matrix.strides();
  const bool batched = strides.size() == 3;
  return {matrix.type(), DataOf(matrix, pointers), strides[batched ? 1 : 0], strides.back(),
          batched ? strides[0] : 0};
}

kernels::GemmTensor<const void*> AsEpilogueOperand(const Tensor& matrix, Pointers pointers) {
  const kernels::GemmTensor<void*> tensor = AsResult(matrix, pointers);
  return {tensor.type, tensor.data, tensor.row_stride, tensor.column_stride, tensor.batch_stride};
}

kernels::GemmOperand AsOperand(const Tensor& matrix, bool row_major, bool k_major,
                               Pointers pointers) {
  const kernels::GemmTensor<void*> tensor = AsResult(matrix, pointers);
  return {tensor.type, tensor.data, row_major ? tensor.row_stride : tensor.column_stride, k_major,
          tensor.batch_stride};
}

}  // namespace kernelgate::ops
