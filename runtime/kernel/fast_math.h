// The hardware's approximate functions: one instruction each, within 2 units in the last place.
// Subnormal results may become zero. The emulator computes them exactly.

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

KERNELGATE_DEVICE float FastReciprocalRoot(float x) {
#if defined(KERNELGATE_CUDA)
  asm("rsqrt.approx.f32 %0, %0;" : "+f"(x));
  return x;
#elif defined(KERNELGATE_ROCM)
  return __builtin_amdgcn_rsqf(x);
#else
  return 1 / sqrtf(x);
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
