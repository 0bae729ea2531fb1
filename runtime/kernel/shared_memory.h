// Gives access to a block's dynamic shared memory, and to asynchronous copies into it (cp.async).

#ifndef KERNELGATE_RUNTIME_KERNEL_SHARED_MEMORY_H_
#define KERNELGATE_RUNTIME_KERNEL_SHARED_MEMORY_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// The address is aligned to kVectorBytes.
KERNELGATE_DEVICE char* DynamicShared() {
  HIP_DYNAMIC_SHARED(uint4, dynamic_shared)
  return reinterpret_cast<char*>(dynamic_shared);
}

#if defined(KERNELGATE_CUDA)
KERNELGATE_DEVICE uint32_t SharedAddress(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}
#endif

// The result is a compile-time constant everywhere but on the emulator.
KERNELGATE_DEVICE bool HasAsyncCopies() {
#if defined(KERNELGATE_EMU)
  return emu::Architecture() == 80;
#else
  return KERNELGATE_SM >= 80;
#endif
}

// Starts to copy an aligned vector from global to shared memory, or if it is not `present`, to
// write zeros. Call it only where HasAsyncCopies(). The instruction can copy part of a vector too,
// but compute-sanitizer takes that for a read of all of it.
KERNELGATE_DEVICE void CopyAsync([[maybe_unused]] void* shared, [[maybe_unused]] const void* global,
                                 [[maybe_unused]] bool present = true) {
#if KERNELGATE_SM >= 80
  asm volatile(
      "{ .reg .pred absent; setp.eq.s32 absent, %2, 0;"
      "  cp.async.cg.shared.global [%0], [%1], 16, absent; }" ::"r"(SharedAddress(shared)),
      "l"(global), "r"(int{present})
      : "memory");
#elif defined(KERNELGATE_EMU)
  emu::CpAsync16(shared, global, present ? kVectorBytes : 0);
#endif
}

// Commits the copies that this thread has started since the last call as one group.
KERNELGATE_DEVICE void CopyAsyncCommit() {
#if KERNELGATE_SM >= 80
  asm volatile("cp.async.commit_group;" ::: "memory");
#elif defined(KERNELGATE_EMU)
  if (HasAsyncCopies()) emu::CpAsyncCommit();
#endif
}

// Waits for all but this thread's newest kPending groups. Other threads need a barrier as well
// before they read the data.
template <int kPending>
KERNELGATE_DEVICE void CopyAsyncWait() {
#if KERNELGATE_SM >= 80
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#elif defined(KERNELGATE_EMU)
  if (HasAsyncCopies()) emu::CpAsyncWait(kPending);
#endif
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_SHARED_MEMORY_H_
