#include <cstdint>

#include "kernelgate/kernels/blas/complex_pack.h"
#include "kernelgate/kernels/blas/fragment.h"
#include "kernelgate/kernels/blas/numbers.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

template <class Real>
__global__ void __launch_bounds__(kThreads)
    ComplexPackKernel(ComplexPack pack, bool scales, Complex<Real> factor) {
  using T = Complex<Real>;
  const int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  const int64_t row = i % pack.rows, column = i / pack.rows;
  if (column >= pack.columns) return;
  T z = static_cast<const T*>(pack.from.data)[column * pack.from.leading_dimension + row];
  z = ConjugatedIf(pack.conjugate, z);
  if (scales) z = factor * z;

  const int64_t pitch = pack.to.leading_dimension;
  Real* left = static_cast<Real*>(pack.to.data) +
               (pack.layout == RealLayout::kColumn ? 1 : 2) * column * pitch;
  if (pack.layout == RealLayout::kRow) {
    left[row] = z.re;
    left[pitch + row] = z.im;
    return;
  }
  z = ConjugatedIf(pack.layout == RealLayout::kTransposedSquare, z);
  reinterpret_cast<T*>(left)[row] = z;
  if (pack.layout != RealLayout::kColumn) reinterpret_cast<T*>(left + pitch)[row] = {-z.im, z.re};
}

template <class Real>
LaunchStatus LaunchFor(const ComplexPack& pack, Stream stream) {
  return device::Launch(ComplexPackKernel<Real>,
                        {CeilDiv(pack.rows * pack.columns, kThreads), kThreads}, stream, pack,
                        !pack.factor.Is(1, pack.precision), Rounded<Complex<Real>>(pack.factor));
}

}  // namespace

LaunchStatus LaunchComplexPack(const ComplexPack& pack, Stream stream) {
  return pack.precision.type == kF32 ? LaunchFor<float>(pack, stream)
                                     : LaunchFor<double>(pack, stream);
}

}  // namespace kernelgate::kernels::blas
