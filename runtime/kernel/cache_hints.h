// Hints for the L2 cache. They do nothing on devices that have none.

#ifndef KERNELGATE_RUNTIME_KERNEL_CACHE_HINTS_H_
#define KERNELGATE_RUNTIME_KERNEL_CACHE_HINTS_H_

#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// Prefetches an address into the L2 cache.
KERNELGATE_DEVICE void Prefetch([[maybe_unused]] const void* global) {
#if KERNELGATE_SM >= 80
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
#endif
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_CACHE_HINTS_H_
