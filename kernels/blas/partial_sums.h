// gemv and symv end with y = alpha sum + beta y, where several blocks may each hold a part of a
// sum.
#ifndef KERNELGATE_KERNELS_BLAS_PARTIAL_SUMS_H_
#define KERNELGATE_KERNELS_BLAS_PARTIAL_SUMS_H_

#include <cstdint>

#include "kernelgate/kernels/blas/fragment.h"
#include "kernelgate/kernels/blas/numbers.h"

namespace kernelgate::kernels::blas {

// Lane i gets the sum over all lanes of values[i % kCount]. Each exchange halves the values.
template <class T, int kCount>
KERNELGATE_DEVICE T WarpReduceScatter(T (&values)[kCount]) {
#pragma unroll
  for (int half = kCount / 2; half > 0; half /= 2) {
    const bool upper = (Lane() & half) != 0;
#pragma unroll
    for (int i = 0; i < half; ++i) {
      const T low = values[i], high = values[i + half];
      values[i] = (upper ? T(high) : T(low)) + device::ShuffleXor(upper ? T(low) : T(high), half);
    }
  }
#pragma unroll
  for (int mask = kCount; mask < kLanes; mask *= 2) {
    values[0] = values[0] + device::ShuffleXor(values[0], mask);
  }
  return values[0];
}

// Returns the sum of what each warp left at `place` in shared memory.
template <class T, int kPlaces>
KERNELGATE_DEVICE T SumOverWarps(const T (&of_warps)[kWarps][kPlaces], int place) {
  T sum = of_warps[0][place];
#pragma unroll
  for (int warp = 1; warp < kWarps; ++warp) sum = sum + of_warps[warp][place];
  return sum;
}

template <class T>
struct Sums {
  int64_t length;
  T alpha;
  T beta;
  bool reads_y;
  Strided<T> y;
  // This holds [parts][length], or is null if the sums are not split.
  T* partials;

  // `old` is what Old gave.
  KERNELGATE_DEVICE void Finish(int64_t i, T sum, T old) const {
    y[i] = MultiplyAdd(alpha, sum, beta * old);
  }
  KERNELGATE_DEVICE T Old(int64_t i) const { return reads_y ? y[i] : T{}; }

  KERNELGATE_DEVICE void Put(int64_t part, int64_t i, T sum) const {
    if (partials == nullptr) return Finish(i, sum, Old(i));
    partials[part * length + i] = sum;
  }
};

template <class T, class Call>
Sums<T> SumsOf(const Call& call, int64_t length, bool in_parts) {
  return {length,
          Rounded<T>(call.alpha),
          Rounded<T>(call.beta),
          !call.beta.Is(0, call.precision),
          Elements<T>(call.y, length),
          in_parts ? static_cast<T*>(call.workspace.data) : nullptr};
}

// Sum i has the parts from i / begin_every to before end + i / end_every.
struct PartRange {
  int64_t end;
  int64_t begin_every = kMaxElements;
  int64_t end_every = kMaxElements;
};

// Adds the parts in a fixed order, and finishes y. With none, y = beta y.
template <class T>
LaunchStatus ReducePartialSums(const Sums<T>& sums, PartRange range, Stream stream);

}  // namespace kernelgate::kernels::blas

#endif  // KERNELGATE_KERNELS_BLAS_PARTIAL_SUMS_H_
