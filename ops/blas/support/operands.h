// These types hold BLAS's vectors and matrices as tensors. A complex tensor has a last axis of 2.
#ifndef KERNELGATE_OPS_BLAS_SUPPORT_OPERANDS_H_
#define KERNELGATE_OPS_BLAS_SUPPORT_OPERANDS_H_

#include <cstdint>
#include <functional>

#include "kernelgate/kernels/blas/calls.h"
#include "kernelgate/ops/blas/support/number.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops::blas {

// A vector's tensor is in the order of memory, which a negative increment reverses.
struct Vector {
  Tensor tensor;
  bool is_complex;
  int64_t n;
  bool backwards;

  // Maps an element to its place in the tensor, and a place back to its element.
  int64_t Place(int64_t i) const { return backwards ? n - 1 - i : i; }

  Number operator()(int64_t i) const {
    if (!is_complex) return {tensor(Place(i)), 0};
    return {tensor(Place(i), 0), tensor(Place(i), 1), true};
  }

  void Expect(Problem& q, std::function<Number(int64_t i)> reference) const;
};

// A matrix's tensor is [column][row]. A batch of vectors is a matrix too, with a column for each.
struct Matrix {
  Tensor tensor;
  bool is_complex;
  int64_t rows;
  bool backwards = false;

  int64_t Place(int64_t row) const { return backwards ? rows - 1 - row : row; }

  Number operator()(int64_t row, int64_t column) const {
    if (!is_complex) return {tensor(column, Place(row)), 0};
    return {tensor(column, Place(row), 0), tensor(column, Place(row), 1), true};
  }

  // Returns element (i, j) of op(*this).
  Number Of(kernels::blas::Transpose transpose, int64_t i, int64_t j) const {
    using enum kernels::blas::Transpose;
    return transpose == kNo ? (*this)(i, j) : ConjugatedIf(transpose == kConjugate, (*this)(j, i));
  }

  void Expect(Problem& q, std::function<Number(int64_t row, int64_t column)> reference) const;
};

}  // namespace kernelgate::ops::blas

#endif  // KERNELGATE_OPS_BLAS_SUPPORT_OPERANDS_H_
