// Accesses that tell the L2 cache what to drop first. Without such hints they are plain accesses.

#ifndef KERNELGATE_RUNTIME_KERNEL_CACHE_HINTS_H_
#define KERNELGATE_RUNTIME_KERNEL_CACHE_HINTS_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/shared_memory.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// Like CopyAsync. Unless the data is `needed_again`, the cache drops it before other data.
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

// Starts to bring an address into the L2 cache.
KERNELGATE_DEVICE void Prefetch([[maybe_unused]] const void* global) {
#if KERNELGATE_SM >= 80
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
#endif
}

// Stores a whole vector that this kernel will not read.
template <class T>
KERNELGATE_DEVICE void StoreStreaming(const Packet<T>& packet, void* to) {
#if KERNELGATE_SM >= 80
  __stcs(static_cast<uint4*>(to),
         make_uint4(packet.words[0], packet.words[1], packet.words[2], packet.words[3]));
#else
  packet.Store(to);
#endif
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_CACHE_HINTS_H_
