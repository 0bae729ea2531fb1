// Reports races: accesses to one byte by two threads, one of which writes, with nothing to order
// them. shared_races.h and global_races.h find them.

#ifndef KERNELGATE_RUNTIME_EMU_RACES_H_
#define KERNELGATE_RUNTIME_EMU_RACES_H_

#include <cstddef>
#include <cstdint>

#include "kernelgate/runtime/emu/clock.h"

namespace kernelgate::emu::internal {

// Ends the launch with a fault, unless races are ignored.
using RaceReporter = void (*)(const Stamp& earlier, const Stamp& later, uintptr_t address);

// A write that leaves its bytes as they were harms nobody, so a conflicting write is judged once it
// has been made: before the thread's next write, or when it is suspended. `bytes` is at most 16.
void SuspectWrite(RaceReporter report, const Stamp& earlier, const Stamp& later, uintptr_t address,
                  size_t bytes);
inline int unjudged_writes = 0;
void JudgeWrites();

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_RACES_H_
