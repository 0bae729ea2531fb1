// What hipMalloc has handed out.

#ifndef KERNELGATE_RUNTIME_EMU_ALLOCATIONS_H_
#define KERNELGATE_RUNTIME_EMU_ALLOCATIONS_H_

#include <cstdint>
#include <string>

#include "kernelgate/runtime/emu/memory.h"
#include "kernelgate/runtime/emu/unwritten.h"

namespace kernelgate::emu::internal {

struct Allocation {
  Span span;
  // The part that kernels may use.
  Span bounds = span;
  std::string name = "an allocation";
  bool is_pinned = false;
  bool is_tensor = false;
  // The test finds any change to it, so its reads cannot race.
  bool is_input = false;
  WrittenBytes written = WrittenBytes(span.bytes);
};

// Each gives null if there is none. The second also looks in the unmapped margins.
Allocation* AllocationAt(uintptr_t address);
const Allocation* AllocationNear(uintptr_t address);
// Such as "tensor y".
std::string NameOfMemory(uintptr_t address);

// Call it after a launch whose writes were not seen.
void MarkAllWritten();

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_ALLOCATIONS_H_
