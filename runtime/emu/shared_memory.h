// A launch's shared memory: its variables, their limits and their poison.

#ifndef KERNELGATE_RUNTIME_EMU_SHARED_MEMORY_H_
#define KERNELGATE_RUNTIME_EMU_SHARED_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "kernelgate/runtime/emu/memory.h"
#include "kernelgate/runtime/emu/site.h"
#include "kernelgate/runtime/emu/snapshot.h"

namespace kernelgate::emu::internal {

// `max_bytes` is for static and dynamic memory together. Of that, `reserved_dynamic_bytes` are not
// available to variables.
void BeginSharedMemory(size_t dynamic_bytes, size_t reserved_dynamic_bytes, size_t max_bytes);

// Faults if the variables of the kernel that holds `site` do not fit, used or not.
void CheckSharedVariablesOf(const Site& site);

struct SharedRegion {
  Span span;
  // The race detector knows its first byte by this number.
  uint32_t first_number;
  const char* name;
};
// The variable or the dynamic memory at or near `address`.
std::optional<SharedRegion> SharedRegionNear(uintptr_t address);

void PoisonSharedMemory();
void KeepSharedMemory(Snapshot& snapshot);
// Call it before a snapshot is restored, as that lacks the variables that were first used since.
void ClearSharedMemory();

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_SHARED_MEMORY_H_
