// Stacks for emulated threads, and a switch between them that makes no system call.

#ifndef KERNELGATE_RUNTIME_EMU_FIBER_H_
#define KERNELGATE_RUNTIME_EMU_FIBER_H_

#include "kernelgate/runtime/emu/memory.h"

namespace kernelgate::emu::internal {

// A suspended fiber's stack pointer. Its registers are on that stack.
using Context = void*;

// Suspends the caller into `*from` and resumes `to`.
void SwitchContext(Context* from, Context to) asm("kernelgate_emu_switch_context");

// Makes stacks 0 to count - 1 usable. False if the system refuses the memory.
bool ReserveStacks(int count);
Span AllStacks();

// A context that calls `entry`, which must never return, on stack `index`.
Context NewContext(int index, void (*entry)());

// The part of stack `index` that a suspended fiber is using.
Span UsedStack(int index, Context context);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_FIBER_H_
