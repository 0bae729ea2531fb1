// Flags and locks between launches that nothing else orders. A launch has ended before the next one
// begins, so its flag is set by the time that it is read, and a kernel that does not wait for it
// would work. So a poll first gets older values, as if the other launch were still running, and a
// flag orders the two only if the thread then polls again.

#ifndef KERNELGATE_RUNTIME_EMU_STREAM_FLAGS_H_
#define KERNELGATE_RUNTIME_EMU_STREAM_FLAGS_H_

#include "hip/emu/atomics.h"
#include "kernelgate/runtime/emu/clock.h"

namespace kernelgate::emu::internal {

// It is that of the atomic which is being checked, or null for a load or a store.
inline const Modification* running_modification = nullptr;

// The running launch depends on what was done at that time, so no poll may miss an earlier write.
void NoteCause(uint64_t time);

// Call these three in order, before a strong access or the write of a plain flag is made.

// Returns whether an old value is now there. The access then changes nothing, and is not checked.
bool MissConcurrentWrite(Span flag, const Stamp& poll);
void AcquireFlag(Span flag, const Stamp& poll);
void NoteFlagAccess(Span flag, const Stamp& stamp, Semantics semantics);

// `earlier` is of a concurrent launch's block. See CriticalSections::AllowOrder.
bool LocksAllowOrder(uint64_t block, const Stamp& earlier);

void BeginPolls();
// Call it when the host has waited for everything.
void ForgetFlags();

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_STREAM_FLAGS_H_
