// Holds the arithmetic that the norms' data gradients share. With r as the inverse deviation, g =
// dy * gamma and n = (x - mean) * r,
//
//   dx = r * (g - mean(g) - n * mean(g * n))
#ifndef KERNELGATE_KERNELS_NORM_GRADIENT_OP_H_
#define KERNELGATE_KERNELS_NORM_GRADIENT_OP_H_

#include "kernelgate/kernels/rows/op.h"

namespace kernelgate::kernels {

template <class T>
struct GradientOp : rows::RowOp<T> {
  using Real = rows::RealOf<T>;
  static constexpr int kInputs = 2;

  // These are the sums of dy and of dy * (x - mean).
  struct alignas(2 * sizeof(Real)) Statistics {
    Real plain;
    Real centred;
  };
  struct alignas(16) Coefficients {
    Real mean;
    Real factor;
    Real offset;
    Real slope;
  };

  // This is 1 over the length of a row.
  Real inverse_count;

  static KERNELGATE_DEVICE Statistics Identity() { return {0, 0}; }

  template <class Row, int kCount>
  static KERNELGATE_DEVICE Statistics Reduce(const Row& row,
                                             const rows::Sample<Real> (&samples)[kCount]) {
    Statistics sums = Identity();
#pragma unroll
    for (const auto& sample : samples) {
      sums.plain += sample.dy;
      sums.centred += sample.dy * (sample.x - row.mean);
    }
    return sums;
  }

  KERNELGATE_DEVICE Statistics Merge(const Statistics& a, const Statistics& b) const {
    return {a.plain + b.plain, a.centred + b.centred};
  }

  // `gamma` is 1 if ScaleGradient() has already applied it.
  KERNELGATE_DEVICE Coefficients CoefficientsOf(const Statistics& sums, Real mean, Real r,
                                                Real gamma) const {
    return {mean, gamma * r, sums.plain * inverse_count, sums.centred * r * inverse_count * r};
  }

  static KERNELGATE_DEVICE Real Normalize(const rows::Sample<Real>& sample,
                                          const Coefficients& coefficients) {
    return (sample.dy - coefficients.offset - (sample.x - coefficients.mean) * coefficients.slope) *
           coefficients.factor;
  }
};

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_NORM_GRADIENT_OP_H_
