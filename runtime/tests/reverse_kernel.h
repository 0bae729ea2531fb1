// A templated kernel and its launch, in a header.

#ifndef KERNELGATE_RUNTIME_TESTS_REVERSE_KERNEL_H_
#define KERNELGATE_RUNTIME_TESTS_REVERSE_KERNEL_H_

#include <hip/hip_runtime.h>

namespace kernelgate {

template <class Stored, int kRun>
__global__ void __launch_bounds__(kRun) ReverseRuns(const float* __restrict__ in, float* out) {
  extern __shared__ __align__(16) unsigned char bytes[];
  auto* staged = reinterpret_cast<Stored*>(bytes);
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  staged[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = staged[kRun - 1 - threadIdx.x];
}

template <class Stored>
void LaunchReverseRuns(const float* in, int runs, float* out, hipStream_t stream) {
  kernelgate::ReverseRuns<Stored, 96><<<runs, dim3(96), 96 * sizeof(Stored), stream>>>(in, out);
}

}  // namespace kernelgate

#endif  // KERNELGATE_RUNTIME_TESTS_REVERSE_KERNEL_H_
