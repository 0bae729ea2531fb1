// These helpers declare the tensors of a GEMM, and describe them to its kernel.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_MATRIX_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_MATRIX_H_

#include <cstdint>
#include <optional>
#include <string>

#include "kernelgate/kernels/gemm/problem.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {

// The tensor is [rows, columns], or [batches, rows, columns].
struct MatrixLayout {
  std::optional<int64_t> batches;
  int64_t rows;
  int64_t columns;
  bool row_major = true;
  // With 0, the matrix is packed.
  int64_t leading_dimension = 0;
  int64_t misalign = 0;

  Shape shape() const;
  TensorOptions options() const;
};

// Returns element (row, column) of the batch that `at` is in.
inline Bounded InBatchOf(const Index& at, const Tensor& matrix, int64_t row, int64_t column) {
  return at.rank() == 3 ? matrix(at[0], row, column) : matrix(row, column);
}
inline int64_t RowOf(const Index& at) { return at[at.rank() - 2]; }
inline int64_t ColumnOf(const Index& at) { return at[at.rank() - 1]; }

// Tensors have no memory while a case is being defined.
enum class Pointers { kNull, kReal };
inline void* DataOf(const Tensor& tensor, Pointers pointers) {
  return pointers == Pointers::kReal ? tensor.device() : nullptr;
}

kernels::GemmOperand AsOperand(const Tensor& matrix, bool row_major, bool k_major,
                               Pointers pointers);
kernels::GemmTensor<void*> AsResult(const Tensor& matrix, Pointers pointers);
kernels::GemmTensor<const void*> AsEpilogueOperand(const Tensor& matrix, Pointers pointers);

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_MATRIX_H_
