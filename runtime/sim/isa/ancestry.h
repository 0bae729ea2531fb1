// The work that streams, events and the host order before a piece of work.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_ANCESTRY_H_
#define KERNELGATE_RUNTIME_SIM_ISA_ANCESTRY_H_

#include <cstddef>
#include <cstdint>

#include "kernelgate/runtime/analysis/vector_clock.h"

namespace kernelgate::sim {

// Work is numbered as it is queued, and put on a chain in which each waits for the one before. A
// graph's branches are such chains, as streams are.
using Clock = analysis::VectorClock<size_t>;

struct Ancestry {
  size_t chain = 0;
  uint64_t number = 0;
  // It has the work itself too.
  Clock clock = {};

  bool Follows(size_t other_chain, uint64_t other_number) const {
    return clock.TimeOf(other_chain) >= other_number;
  }
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_ANCESTRY_H_
