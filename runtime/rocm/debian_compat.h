// Included ahead of every device file when HIP's headers are Debian's. They call a function that
// AMD's device libraries have since dropped.

#ifndef KERNELGATE_RUNTIME_ROCM_DEBIAN_COMPAT_H_
#define KERNELGATE_RUNTIME_ROCM_DEBIAN_COMPAT_H_

#include <hip/hip_runtime.h>

#define KERNELGATE_FENCE(scope)                      \
  if (order == __memory_order_acquire) {             \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope); \
  } else if (order == __memory_order_release) {      \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, scope); \
  } else {                                           \
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, scope); \
  }

extern "C" __device__ __attribute__((always_inline)) inline void __atomic_work_item_fence(
    __cl_mem_fence_flags /*flags*/, __memory_order order, __memory_scope scope) {
  if (scope == __memory_scope_work_group) {
    KERNELGATE_FENCE("workgroup")
  } else if (scope == __memory_scope_device) {
    KERNELGATE_FENCE("agent")
  } else {
    KERNELGATE_FENCE("")
  }
}

#undef KERNELGATE_FENCE

#endif  // KERNELGATE_RUNTIME_ROCM_DEBIAN_COMPAT_H_
