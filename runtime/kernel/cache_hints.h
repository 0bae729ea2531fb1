// These accesses give the L2 cache an eviction priority. On devices without such hints, they are
// plain accesses.

#ifndef KERNELGATE_RUNTIME_KERNEL_CACHE_HINTS_H_
#define KERNELGATE_RUNTIME_KERNEL_CACHE_HINTS_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/shared_memory.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// Works like CopyAsync(), and marks the data evict-first unless it is `needed_again`.
KERNELGATE_DEVICE void CopyAsyncWithHint(void* shared, const void* global,
                                         [[maybe_unused]] bool needed_again) {
#if KERNELGATE_SM >= 80
  uint64_t keep, drop;
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(keep));
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(drop));
  asm volatile(
      "cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(SharedAddress(shared)),
      "l"(global), "l"(needed_again ? keep : drop)
      : "memory");
#else
  CopyAsync(shared, global);
#endif
}

// Prefetches an address into the L2 cache.
KERNELGATE_DEVICE void Prefetch([[maybe_unused]] const void* global) {
#if KERNELGATE_SM >= 80
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
#endif
}

// Stores a whole vector that this kernel will not read.
template <class T>
KERNELGATE_DEVICE void StoreStreaming(const Vector<T>& vector, void* to) {
#if KERNELGATE_SM >= 80
  __stcs(static_cast<uint4*>(to),
         make_uint4(vector.words[0], vector.words[1], vector.words[2], vector.words[3]));
#else
  vector.Store(to);
#endif
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_CACHE_HINTS_H_
