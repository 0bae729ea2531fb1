// Decides when a thread yields: above all, when it spins until another writes.

#ifndef KERNELGATE_RUNTIME_EMU_SPIN_H_
#define KERNELGATE_RUNTIME_EMU_SPIN_H_

#include "kernelgate/runtime/emu/memory.h"

namespace kernelgate::emu::internal {

void ForgetYields();
void ForgetPolls();

// Call it before an atomic or a volatile read. Returns whether other threads have run meanwhile.
bool YieldIfSpinning(Span polled, Space space);

// Call it before an atomic that replaces a value. In shuffled order, the threads of the first few
// blocks each yield at their first one, so what they have read may be out of date by then.
bool YieldOnce();

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_SPIN_H_
