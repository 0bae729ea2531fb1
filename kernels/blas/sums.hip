#include <cstdint>

#include "kernelgate/kernels/blas/sums.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

// A lane for each sum, whose parts the groups share.
template <class T>
__global__ void __launch_bounds__(kThreads) AddPartsKernel(Sums<T> sums, PartRange range) {
  constexpr int kInFlight = 8;
  __shared__ T of_groups[kGroups][kLanes];
  const int64_t i = int64_t{blockIdx.x} * kLanes + Lane();
  const bool inside = i < sums.length, finishes = inside && Group() == 0;
  const int64_t begin = i / range.begin_every, end = inside ? range.end + i / range.end_every : 0;
  device::GridDependencySync();
  const T old = finishes ? sums.Old(i) : T{};
  T sum = {};
#pragma unroll 1
  for (int64_t first = begin + Group(); first < end; first += kInFlight * kGroups) {
    T parts[kInFlight] = {};
#pragma unroll
    for (int j = 0; j < kInFlight; ++j) {
      const int64_t part = first + j * kGroups;
      if (part < end) parts[j] = sums.partials[part * sums.length + i];
    }
#pragma unroll
    for (const T& part : parts) sum = sum + part;
  }
  of_groups[Group()][Lane()] = sum;
  __syncthreads();
  if (finishes) sums.Finish(i, SumOverGroups(of_groups, Lane()), old);
}

}  // namespace

template <class T>
LaunchStatus AddParts(const Sums<T>& sums, PartRange range, Stream stream) {
  return device::Launch(
      AddPartsKernel<T>,
      {.blocks = CeilDiv(sums.length, kLanes), .threads = kThreads, .dependent_launch = true},
      stream, sums, range);
}

template LaunchStatus AddParts(const Sums<float>&, PartRange, Stream);
template LaunchStatus AddParts(const Sums<double>&, PartRange, Stream);
template LaunchStatus AddParts(const Sums<Complex<float>>&, PartRange, Stream);
template LaunchStatus AddParts(const Sums<Complex<double>>&, PartRange, Stream);

}  // namespace kernelgate::kernels::blas
