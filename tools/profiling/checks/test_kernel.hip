#include <hip/hip_runtime.h>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::profiler {
namespace {

__global__ void AxpbKernel(float a, const float* x, float b, float* y, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) y[i] = a * x[i] + b;
}

}  // namespace

// It launches a block even for no element.
void KERNELGATE_TEST_LAUNCHER(float a, const float* x, float b, float* y, int n, Stream stream) {
  AxpbKernel<<<n / 64 + 1, 64, 0, stream>>>(a, x, b, y, n);
}

}  // namespace kernelgate::profiler
