// Each struct here holds the arguments of one BLAS routine.
//
// Matrices are column-major, and strides are in elements. A complex element is its real part and
// then its imaginary part, aligned to the size of both. No output may overlap another operand.
#ifndef KERNELGATE_KERNELS_BLAS_CALLS_H_
#define KERNELGATE_KERNELS_BLAS_CALLS_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"

namespace kernelgate::kernels::blas {

// A precision is f32 or f64, real or complex. Axpy and Gemm also take real f16 and bf16, and
// compute those in f32.
struct Precision {
  DType type = kF32;
  bool is_complex = false;

  constexpr int parts() const { return is_complex ? 2 : 1; }
  constexpr int bytes() const { return SizeOf(type) * parts(); }
};

// Real precisions ignore `im`.
struct Scalar {
  double re = 0;
  double im = 0;

  constexpr bool Is(double real, Precision precision) const {
    return re == real && (im == 0 || !precision.is_complex);
  }
};

// `data` is the lowest address. With a negative increment, that is the last element's.
template <class Pointer>
struct VectorAt {
  Pointer data = nullptr;
  int64_t increment = 1;
};
using InVector = VectorAt<const void*>;
using OutVector = VectorAt<void*>;

template <class Pointer>
struct MatrixAt {
  Pointer data = nullptr;
  int64_t leading_dimension = 0;
};
using InMatrix = MatrixAt<const void*>;
using OutMatrix = MatrixAt<void*>;

// A workspace is aligned to 256 bytes, and is as large as WorkspaceBytes() says.
struct Workspace {
  void* data = nullptr;
  int64_t bytes = 0;
};

enum class Transpose { kNo, kYes, kConjugate };

struct Batches {
  int64_t count = 1;
  // If this is true, the `data` of x and y are tables of pointers in device memory. Otherwise the
  // strides apply.
  bool by_pointers = false;
  int64_t x_stride = 0;
  int64_t y_stride = 0;
};

// y = alpha x + y.
struct Axpy {
  Precision precision = {};
  int64_t n = 0;
  Scalar alpha = {};
  InVector x = {};
  OutVector y = {};
  Batches batches = {};
};

// y = x.
struct Copy {
  Precision precision = {};
  int64_t n = 0;
  InVector x = {};
  OutVector y = {};
};

// x = alpha x, so an alpha of 0 keeps NaN. With an increment below 1, x stays as it is.
struct Scal {
  Precision precision = {};
  int64_t n = 0;
  Scalar alpha = {};
  OutVector x = {};
};

struct Swap {
  Precision precision = {};
  int64_t n = 0;
  OutVector x = {};
  OutVector y = {};
};

// The result is the sum of x[i] y[i], or of conj(x[i]) y[i]. Here and below, `result` is in device
// memory.
struct Dot {
  Precision precision = {};
  bool conjugate = false;
  int64_t n = 0;
  InVector x = {};
  InVector y = {};
  void* result = nullptr;
  Workspace workspace = {};
};

// The result is the Euclidean norm of x, which is real. It is 0 for an increment below 1.
struct Nrm2 {
  Precision precision = {};
  int64_t n = 0;
  InVector x = {};
  void* result = nullptr;
  Workspace workspace = {};
};

// The result is the i32 position, from 1, of the first element with the largest |re| + |im|. A NaN
// wins only if it is the first element. The result is 0 for no elements, or an increment below 1.
struct Iamax {
  Precision precision = {};
  int64_t n = 0;
  InVector x = {};
  void* result = nullptr;
  Workspace workspace = {};
};

// y = alpha op(A) x + beta y, where A is m by n. If it is empty, y stays as it is. Here and below,
// what an alpha or a beta of 0 multiplies is not read.
struct Gemv {
  Precision precision = {};
  Transpose transpose = Transpose::kNo;
  int64_t m = 0;
  int64_t n = 0;
  Scalar alpha = {};
  Scalar beta = {};
  InMatrix a = {};
  InVector x = {};
  OutVector y = {};
  Workspace workspace = {};

  int64_t x_length() const { return transpose == Transpose::kNo ? n : m; }
  int64_t y_length() const { return transpose == Transpose::kNo ? m : n; }
};

// A[i][j] += alpha x[i] y[j], or alpha x[i] conj(y[j]).
struct Ger {
  Precision precision = {};
  bool conjugate = false;
  int64_t m = 0;
  int64_t n = 0;
  Scalar alpha = {};
  InVector x = {};
  InVector y = {};
  OutMatrix a = {};
};

// y = alpha A x + beta y. A is symmetric, not Hermitian, and only one triangle is read.
struct Symv {
  Precision precision = {};
  bool lower = false;
  int64_t n = 0;
  Scalar alpha = {};
  Scalar beta = {};
  InMatrix a = {};
  InVector x = {};
  OutVector y = {};
  Workspace workspace = {};
};

// D = alpha op(A) op(B) + beta C, where op(A) is m by k and op(B) is k by n. D may be C.
struct Gemm {
  Precision precision = {};
  Transpose transpose_a = Transpose::kNo;
  Transpose transpose_b = Transpose::kNo;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  Scalar alpha = {};
  Scalar beta = {};
  InMatrix a = {};
  InMatrix b = {};
  InMatrix c = {};
  OutMatrix d = {};
  Workspace workspace = {};

  // These return the sizes of A and B as they lie in memory.
  int64_t a_rows() const { return transpose_a == Transpose::kNo ? m : k; }
  int64_t a_columns() const { return transpose_a == Transpose::kNo ? k : m; }
  int64_t b_rows() const { return transpose_b == Transpose::kNo ? k : n; }
  int64_t b_columns() const { return transpose_b == Transpose::kNo ? n : k; }
};

}  // namespace kernelgate::kernels::blas

#endif  // KERNELGATE_KERNELS_BLAS_CALLS_H_
