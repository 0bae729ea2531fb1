// Checks and counts a kernel's memory accesses.

#ifndef KERNELGATE_RUNTIME_EMU_ACCESS_H_
#define KERNELGATE_RUNTIME_EMU_ACCESS_H_

#include <cstddef>
#include <cstdint>

#include "hip/emu/kernel_call.h"
#include "kernelgate/runtime/emu/clock.h"
#include "kernelgate/runtime/emu/global_races.h"
#include "kernelgate/runtime/emu/memory.h"
#include "kernelgate/runtime/emu/requests.h"
#include "kernelgate/runtime/emu/shared_races.h"
#include "kernelgate/runtime/emu/site.h"
#include "kernelgate/runtime/emu/spin.h"
#include "kernelgate/runtime/emu/state.h"
#include "kernelgate/runtime/emu/stream_flags.h"
#include "kernelgate/runtime/emu/unwritten.h"

namespace kernelgate::emu::internal {

struct Region {
  Span span;
  Space space = Space::kPrivate;
  // Of shared memory: the number that the race detector knows its first byte by.
  uint32_t first_number = 0;
  // These two are of global memory. The states are null if all of it has been written.
  bool is_input = false;
  ByteState* byte_states = nullptr;
};

// The regions that this launch has touched, which nearly every access hits. Host code has hooks
// too, and may run on other threads; there the list is empty.
struct RecentRegions {
  static constexpr int kCapacity = 16;
  int count = 0;
  Region regions[kCapacity];
};
constinit inline thread_local RecentRegions recent;

// Whether a constant or a variable with static storage can be there.
bool IsInProgram(uintptr_t address);

void BeginAccesses(const KernelCall& call);
void EndAccesses();

// Faults unless one region holds all the bytes. Outside a kernel, everything is private.
const Region& FindRegion(uintptr_t address, size_t bytes, Access access, Caller caller);

[[gnu::always_inline]] inline const Region& RegionOf(uintptr_t address, size_t bytes, Access access,
                                                     Caller caller) {
  const Region* region = recent.regions;
  const Region* const end = region + recent.count;
  while (region != end && !region->span.Holds(address, bytes)) ++region;
  return region != end ? *region : FindRegion(address, bytes, access, caller);
}

template <Access kAccess>
[[gnu::always_inline]] inline void WatchShared(const Region& region, uintptr_t address,
                                               size_t bytes, Caller caller) {
  if (!checks_races) return;
  CheckSharedAccess<kAccess>(address, region.first_number + (address - region.span.begin), bytes,
                             caller);
}

template <Access kAccess>
[[gnu::always_inline]] inline void WatchGlobal(const Region& region, uintptr_t address,
                                               size_t bytes, Caller caller, Semantics semantics) {
  if (kAccess == Access::kRead && region.is_input) return;
  if (region.byte_states != nullptr) {
    TrackWritten<kAccess>({address, bytes}, region.byte_states + (address - region.span.begin),
                          caller);
  }
  if (checks_races && in_kernel) CheckGlobalAccess<kAccess>(address, bytes, caller, semantics);
}

// Call it before the access is made.
template <Access kAccess>
[[gnu::always_inline]] inline Space Touch(const volatile void* pointer, size_t bytes, Caller caller,
                                          Form form = Form::kWhole,
                                          Semantics semantics = Semantics::kPlain,
                                          const Modification* modification = nullptr) {
  const uintptr_t address = AddressOf(pointer);
  const Region* region = &RegionOf(address, bytes, kAccess, caller);
  const Space space = region->space;
  if (space == Space::kPrivate) return space;
  const bool polls =
      kAccess == Access::kAtomic || (kAccess == Access::kRead && semantics == Semantics::kVolatile);
  const bool replaces = kAccess == Access::kAtomic && semantics == Semantics::kPlain;
  if (polls && in_kernel &&
      (YieldIfSpinning({address, bytes}, space) || (replaces && YieldOnce()))) {
    // Other threads may have replaced the recent regions.
    region = &RegionOf(address, bytes, kAccess, caller);
  }
  if (polls && in_kernel) running_modification = modification;
  if (space == Space::kShared) {
    // A volatile write after a fence is a flag, which other threads may be polling.
    if (kAccess == Access::kWrite && semantics == Semantics::kVolatile &&
        block_clock.fence[current_thread->wave] > block_clock.barrier) {
      WatchShared<Access::kAtomic>(*region, address, bytes, caller);
    } else {
      WatchShared<kAccess>(*region, address, bytes, caller);
    }
  } else if (kAccess == Access::kAtomic && semantics == Semantics::kVolatile) {
    WatchGlobal<Access::kRead>(*region, address, bytes, caller, semantics);
  } else {
    WatchGlobal<kAccess>(*region, address, bytes, caller, semantics);
  }
  if (polls) NoteAtomic();
  if (polls || semantics == Semantics::kVolatile) NotePossibleRelease();
  if (space == Space::kGlobal) {
    if (kAccess != Access::kWrite) counts.global_bytes_read += bytes;
    if (kAccess != Access::kRead) counts.global_bytes_written += bytes;
  }
  if (counts_requests && space != Space::kVariable) [[unlikely]] {
    RecordVisit(caller, space, kAccess, form, address, bytes);
  }
  return space;
}

// For an instruction's operand: also faults unless it is 16-byte aligned and in `space`.
template <Access kAccess>
void TouchOperand(const char* instruction, const void* pointer, size_t bytes, Space space,
                  Caller caller, Form form = Form::kWhole);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_ACCESS_H_
