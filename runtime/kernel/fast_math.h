// Wraps the hardware's approximate functions. Each is one instruction and is accurate to 2 ulp.
// Subnormal numbers may count as zero. The emulator computes them exactly.

#ifndef KERNELGATE_RUNTIME_KERNEL_FAST_MATH_H_
#define KERNELGATE_RUNTIME_KERNEL_FAST_MATH_H_

#include <cmath>

#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

KERNELGATE_DEVICE float FastReciprocal(float x) {
#if defined(KERNELGATE_CUDA)
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(KERNELGATE_ROCM)
  return __builtin_amdgcn_rcpf(x);
#else
  return 1 / x;
#endif
}

KERNELGATE_DEVICE float FastRsqrt(float x) {
#if defined(KERNELGATE_CUDA)
  asm("rsqrt.approx.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(KERNELGATE_ROCM)
  return __builtin_amdgcn_rsqf(x);
#else
  return 1 / sqrtf(x);
#endif
}

KERNELGATE_DEVICE float FastSqrt(float x) {
#if defined(KERNELGATE_CUDA)
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(KERNELGATE_ROCM)
  return __builtin_amdgcn_sqrtf(x);
#else
  return sqrtf(x);
#endif
}

// `x` must be a normal number. From 0.5 to 2 the error is absolute, and up to 2^-22.
KERNELGATE_DEVICE float FastLog2(float x) {
#if defined(KERNELGATE_CUDA)
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(KERNELGATE_ROCM)
  return __builtin_amdgcn_logf(x);
#else
  return log2f(x);
#endif
}

KERNELGATE_DEVICE float FastExp2(float x) {
#if defined(KERNELGATE_CUDA)
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(KERNELGATE_ROCM)
  return __builtin_amdgcn_exp2f(x);
#else
  return exp2f(x);
#endif
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_FAST_MATH_H_
