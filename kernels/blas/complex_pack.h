// This packs a complex matrix as a real one, so that a real GEMM can compute a complex product.
#ifndef KERNELGATE_KERNELS_BLAS_COMPLEX_PACK_H_
#define KERNELGATE_KERNELS_BLAS_COMPLEX_PACK_H_

#include <cstdint>

#include "kernelgate/kernels/blas/calls.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::blas {

// This chooses the real matrix that stands for each element x + iy.
enum class RealLayout {
  kColumn,            // x above y, as it was
  kRow,               // x beside y
  kSquare,            // (x, -y) above (y, x), which multiplies a column as the element does
  kTransposedSquare,  // (x, y) above (-y, x)
};

// Each element is conjugated if need be, multiplied by `factor` unless that is 1, and then written.
struct ComplexPack {
  Precision precision = {};
  int64_t rows = 0;
  int64_t columns = 0;
  InMatrix from = {};
  bool conjugate = false;
  Scalar factor = {1};
  RealLayout layout = RealLayout::kColumn;
  // Its leading dimension counts real numbers. It may be `from`, for kColumn.
  OutMatrix to = {};
};

LaunchStatus LaunchComplexPack(const ComplexPack& pack, Stream stream);

}  // namespace kernelgate::kernels::blas

#endif  // KERNELGATE_KERNELS_BLAS_COMPLEX_PACK_H_
