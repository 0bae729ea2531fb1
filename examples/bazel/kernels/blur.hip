#include <hip/hip_runtime.h>

constexpr int kBlock = 256;

// Each block reads its stretch of x once, with one more element at each end.
__global__ void Blur(const float* x, float* y, int n) {
  __shared__ float tile[kBlock + 2];
  const int first = blockIdx.x * kBlock;
  for (int t = threadIdx.x; t < kBlock + 2; t += kBlock) tile[t] = x[min(first + t, n + 1)];
  __syncthreads();
  const int t = threadIdx.x, i = first + t;
  if (i < n) y[i] = 0.25f * tile[t] + 0.5f * tile[t + 1] + 0.25f * tile[t + 2];
}

// All that follows is new: it tests the kernel and gates its speed.
#include "kernelgate/testing/op.h"

using namespace kernelgate;

KERNELGATE_OP(blur) {
  op.Size("n").Test("n=1,255,256,1000").Perf("n=16777216").Counted("n=4096");
  op.Define([](const Params& p, Problem& q) {
    const int n = p["n"];
    const Tensor x = q.In("x", kF32, {n + 2});
    const Tensor y = q.Out("y", kF32, {n});
    q.Launch([=](hipStream_t stream) {
      Blur<<<(n + kBlock - 1) / kBlock, kBlock, 0, stream>>>(x.device<float>(), y.device<float>(),
                                                             n);
    });
    q.Expect(y, [=](Index i) { return 0.25 * x(i[0]) + 0.5 * x(i[0] + 1) + 0.25 * x(i[0] + 2); });
  });
}
