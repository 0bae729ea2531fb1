// Checks and counts a kernel's memory accesses, and keeps its shared memory.

#ifndef KERNELGATE_RUNTIME_EMU_ACCESS_H_
#define KERNELGATE_RUNTIME_EMU_ACCESS_H_

#include <cstddef>
#include <cstdint>

#include "hip/emu/kernel_call.h"
#include "kernelgate/runtime/emu/memory.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu::internal {

enum class Space { kPrivate, kShared, kGlobal };
enum class Access { kRead, kWrite };

struct Region {
  Span span;
  Space space = Space::kPrivate;
};

// The regions that this launch has touched, which nearly every access hits. Host code has hooks
// too, and may run on other threads; there the list is empty.
struct RecentRegions {
  static constexpr int kCapacity = 16;
  int count = 0;
  Region regions[kCapacity];
};
constinit inline thread_local RecentRegions recent;

void BeginAccesses(const KernelCall& call);
void EndAccesses();
void PoisonSharedMemory();

// Faults unless one region holds all the bytes. Outside a kernel, everything is private.
Space FindSpace(uintptr_t address, size_t bytes, Access access);

template <Access kAccess>
[[gnu::always_inline]] inline Space Touch(const volatile void* pointer, size_t bytes) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(pointer);
  const Region* region = recent.regions;
  const Region* const end = region + recent.count;
  while (region != end && !region->span.Holds(address, bytes)) ++region;
  const Space space = region != end ? region->space : FindSpace(address, bytes, kAccess);
  if (space == Space::kGlobal) {
    (kAccess == Access::kRead ? counts.global_bytes_read : counts.global_bytes_written) += bytes;
  }
  return space;
}

// For an instruction's operand: also faults unless it is 16-byte aligned and in `space`.
template <Access kAccess>
void TouchOperand(const char* instruction, const void* pointer, size_t bytes, Space space);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_ACCESS_H_
