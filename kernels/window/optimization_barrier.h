#ifndef KERNELGATE_KERNELS_WINDOW_OPTIMIZATION_BARRIER_H_
#define KERNELGATE_KERNELS_WINDOW_OPTIMIZATION_BARRIER_H_

#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::window {

// Returns `value`, and hides from nvcc how it was computed. Otherwise nvcc rematerializes it under
// each predicated load, which doubles a thread's work.
template <class T>
KERNELGATE_DEVICE T OptimizationBarrier(T value) {
#if defined(KERNELGATE_CUDA)
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
#endif
  return value;
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_OPTIMIZATION_BARRIER_H_
