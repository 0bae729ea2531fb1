// Computes the mean and variance of a row, for the norms' forward kernels.
#ifndef KERNELGATE_KERNELS_NORM_MOMENTS_H_
#define KERNELGATE_KERNELS_NORM_MOMENTS_H_

#include <cmath>

#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels {

// Deviations are squared about the mean, not about zero, where a large mean would swamp them.
template <class Real>
struct Moments {
  Real count;
  Real mean;
  Real squared_deviations;

  template <int kCount>
  static KERNELGATE_DEVICE Moments Of(const rows::Sample<Real> (&samples)[kCount]) {
    // A pairwise sum gives the mean of equal values exactly.
    const Real centre = PairwiseSum<kCount>(samples) * (Real{1} / kCount);
    Real squares = 0;
#pragma unroll
    for (const auto& sample : samples) squares += (sample.x - centre) * (sample.x - centre);
    return {kCount, centre, squares};
  }

  // Merges by the parallel form of Welford's algorithm, due to Chan et al. `inverse` computes 1 /
  // x.
  template <class Inverse>
  static KERNELGATE_DEVICE Moments Merge(const Moments& a, const Moments& b, Inverse inverse) {
    const Real count = a.count + b.count;
    // The two common cases need no reciprocal, and stay exact.
    Real weight = a.count == 0 ? 1 : 0.5f;
    if (a.count != 0 && a.count != b.count) weight = b.count * inverse(count);
    const Real delta = b.mean - a.mean;
    return {count, a.mean + delta * weight,
            a.squared_deviations + b.squared_deviations + (delta * a.count) * (delta * weight)};
  }

 private:
  template <int kCount>
  static KERNELGATE_DEVICE Real PairwiseSum(const rows::Sample<Real>* samples) {
    if constexpr (kCount == 1) {
      return samples[0].x;
    } else {
      return PairwiseSum<kCount / 2>(samples) + PairwiseSum<kCount / 2>(samples + kCount / 2);
    }
  }
};

KERNELGATE_DEVICE float Rsqrt(float x) { return 1 / sqrtf(x); }
KERNELGATE_DEVICE double Rsqrt(double x) { return 1 / sqrt(x); }

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_NORM_MOMENTS_H_
