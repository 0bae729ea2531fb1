// Reports races: accesses to one byte by two threads, one of which writes, with nothing to order
// them. shared_races.h and global_races.h find them.

#ifndef KERNELGATE_RUNTIME_EMU_RACES_H_
#define KERNELGATE_RUNTIME_EMU_RACES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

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

// Keeps a read that a newer one replaces. Now and then it drops those that have become ordered.
template <class IsOrdered>
void KeepEarlierRead(std::vector<Stamp>& reads, const Stamp& read, IsOrdered is_ordered) {
  if (reads.size() == reads.capacity()) {
    std::erase_if(reads, is_ordered);
    reads.reserve(2 * reads.size());
  }
  reads.push_back(read);
}

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_RACES_H_
