#include <hip/hip_runtime.h>

#include "axpb.h"

__global__ void AxpbKernel(float a, const float* x, float b, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + b;
}

kernelgate::LaunchStatus Axpb(float a, const float* x, float b, float* y, int n,
                              kernelgate::Stream stream) {
  const int blocks = (n + 255) / 256;
#ifdef PLANT_REGRESSION
  // The result is still right, but it goes through memory twice.
  AxpbKernel<<<blocks, 256, 0, stream>>>(a, x, 0, y, n);
  AxpbKernel<<<blocks, 256, 0, stream>>>(1, y, b, y, n);
#else
  AxpbKernel<<<blocks, 256, 0, stream>>>(a, x, b, y, n);
#endif
  return kernelgate::LastLaunchStatus();
}
