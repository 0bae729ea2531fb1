#include <cstdint>

#include "kernelgate/kernels/blas/partial_sums.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

// Each lane has one sum, and the warps divide its parts among them.
template <class T>
__global__ void __launch_bounds__(kThreads) ReducePartialSumsKernel(Sums<T> sums, PartRange range) {
  constexpr int kInFlight = 8;
  __shared__ T of_warps[kWarps][kLanes];
  const int64_t i = int64_t{blockIdx.x} * kLanes + Lane();
  const bool inside = i < sums.length, finishes = inside && Warp() == 0;
  const int64_t begin = i / range.begin_every, end = inside ? range.end + i / range.end_every : 0;
  device::GridDependencySync();
  const T old = finishes ? sums.Old(i) : T{};
  T sum = {};
#pragma unroll 1
  for (int64_t first = begin + Warp(); first < end; first += kInFlight * kWarps) {
    T parts[kInFlight] = {};
#pragma unroll
    for (int j = 0; j < kInFlight; ++j) {
      const int64_t part = first + j * kWarps;
      if (part < end) parts[j] = sums.partials[part * sums.length + i];
    }
#pragma unroll
    for (const T& part : parts) sum = sum + part;
  }
  of_warps[Warp()][Lane()] = sum;
  __syncthreads();
  if (finishes) sums.Finish(i, SumOverWarps(of_warps, Lane()), old);
}

}  // namespace

template <class T>
LaunchStatus ReducePartialSums(const Sums<T>& sums, PartRange range, Stream stream) {
  return device::Launch(
      ReducePartialSumsKernel<T>,
      {.blocks = CeilDiv(sums.length, kLanes), .threads = kThreads, .dependent_launch = true},
      stream, sums, range);
}

template LaunchStatus ReducePartialSums(const Sums<float>&, PartRange, Stream);
template LaunchStatus ReducePartialSums(const Sums<double>&, PartRange, Stream);
template LaunchStatus ReducePartialSums(const Sums<Complex<float>>&, PartRange, Stream);
template LaunchStatus ReducePartialSums(const Sums<Complex<double>>&, PartRange, Stream);

}  // namespace kernelgate::kernels::blas
