// Recognises a thread that spins until another writes, so that the other can run.

#ifndef KERNELGATE_RUNTIME_EMU_SPIN_H_
#define KERNELGATE_RUNTIME_EMU_SPIN_H_

#include "kernelgate/runtime/emu/memory.h"

namespace kernelgate::emu::internal {

void ForgetPolls();

// Call it before an atomic or a volatile read. Returns whether other threads have run meanwhile.
bool YieldIfSpinning(Span polled, Space space);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_SPIN_H_
