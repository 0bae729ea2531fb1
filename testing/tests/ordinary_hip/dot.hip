// A dot product: float4 loads and arithmetic, shuffles, static shared memory and a float atomic.

#include <hip/hip_runtime.h>

#define BLOCK_SIZE 256

__inline__ __device__ float warpReduceSum(float value) {
#pragma unroll
  for (int offset = warpSize / 2; offset > 0; offset >>= 1) value += __shfl_down(value, offset);
  return value;
}

__global__ void __launch_bounds__(BLOCK_SIZE)
    dotKernel(const float* __restrict__ a, const float* __restrict__ b, float* result, int n) {
  static __shared__ float warpSums[32];
  const int tid = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % warpSize;
  const int warp = threadIdx.x / warpSize;

  float4 acc = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  for (int i = tid; i < n / 4; i += gridDim.x * blockDim.x) {
    acc += reinterpret_cast<const float4*>(a)[i] * reinterpret_cast<const float4*>(b)[i];
  }
  float sum = (acc.x + acc.y) + (acc.z + acc.w);
  if (tid < n % 4) sum += a[n - 1 - tid] * b[n - 1 - tid];

  sum = warpReduceSum(sum);
  if (lane == 0) warpSums[warp] = sum;
  __syncthreads();
  if (warp == 0) {
    sum = warpReduceSum(lane < BLOCK_SIZE / warpSize ? warpSums[lane] : 0.0f);
    if (lane == 0) atomicAdd(result, sum);
  }
}

hipError_t launchDot(const float* a, const float* b, float* result, int n, hipStream_t stream) {
  const hipError_t error = hipMemsetAsync(result, 0, sizeof(float), stream);
  if (error != hipSuccess) return error;
  const int blocks = min(n / (8 * BLOCK_SIZE) + 1, 1024);
  dotKernel<<<blocks, BLOCK_SIZE, 0, stream>>>(a, b, result, n);
  return hipGetLastError();
}

// All that follows gates it.
#include "kernelgate/testing/op.h"

using namespace kernelgate;

KERNELGATE_OP(dot) {
  op.Size("n").Test("n=1,4,255,4099").Perf("n=1048576").Counted("n=8192");
  op.Define([](const Params& p, Problem& q) {
    const int n = static_cast<int>(p["n"]);
    const Tensor a = q.In("a", kF32, {n}), b = q.In("b", kF32, {n});
    const Tensor result = q.Out("result", kF32, {1});
    q.Launch([=](hipStream_t stream) {
      return launchDot(a.device<float>(), b.device<float>(), result.device<float>(), n, stream);
    });
    q.Expect(result, [=](Index) { return Sum(n, [&](int64_t i) { return a(i) * b(i); }); });
    q.Exact();
    q.Nondeterministic();
  });
}
