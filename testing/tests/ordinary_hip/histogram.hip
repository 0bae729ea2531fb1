// A histogram: dynamic shared memory, integer atomics, and HIP's older spellings.

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#define HIP_CHECK(call)                                             \
  do {                                                              \
    hipError_t error = (call);                                      \
    if (error != hipSuccess) {                                      \
      fprintf(stderr, "%s: %s\n", #call, hipGetErrorString(error)); \
      exit(EXIT_FAILURE);                                           \
    }                                                               \
  } while (0)

__global__ void histogram_kernel(const unsigned char* data, size_t n, int* bins, int num_bins) {
  extern __shared__ int local_bins[];
  for (int b = hipThreadIdx_x; b < num_bins; b += hipBlockDim_x) local_bins[b] = 0;
  __syncthreads();

  const size_t stride = (size_t)hipGridDim_x * hipBlockDim_x;
  for (size_t i = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x; i < n; i += stride) {
    atomicAdd(&local_bins[data[i] * num_bins / 256], 1);
  }
  __syncthreads();

  for (int b = hipThreadIdx_x; b < num_bins; b += hipBlockDim_x) atomicAdd(&bins[b], local_bins[b]);
}

void compute_histogram(const unsigned char* data, size_t n, int* bins, int num_bins,
                       hipStream_t stream) {
  HIP_CHECK(hipMemsetAsync(bins, 0, num_bins * sizeof(int), stream));
  const dim3 grid(std::min<size_t>(n / 4096 + 1, 1024)), block(256);
  hipLaunchKernelGGL(histogram_kernel, grid, block, num_bins * sizeof(int), stream, data, n, bins,
                     num_bins);
  HIP_CHECK(hipGetLastError());
}

void histogram_on_cpu(const unsigned char* data, size_t n, int* bins, int num_bins) {
  memset(bins, 0, num_bins * sizeof(int));
  for (size_t i = 0; i < n; ++i) ++bins[data[i] * num_bins / 256];
}

// All that follows gates it, with the reference above as it is.
#include "kernelgate/testing/op.h"

using namespace kernelgate;

KERNELGATE_OP(histogram) {
  op.Size("n").Size("bins").Test("n=1,1000,10007 bins=7,256");
  op.Perf("n=67108864 bins=256").Counted("n=16000 bins=64");
  op.Define([](const Params& p, Problem& q) {
    const int n = static_cast<int>(p["n"]), bins = static_cast<int>(p["bins"]);
    const Tensor x = q.In("x", kU8, {n}), y = q.Out("y", kI32, {bins});
    q.Launch([=](hipStream_t stream) {
      compute_histogram(x.device<unsigned char>(), n, y.device<int>(), bins, stream);
    });
    q.ExpectHost({y}, {},
                 [=] { histogram_on_cpu(x.host<unsigned char>(), n, y.host<int>(), bins); });
  });
}
