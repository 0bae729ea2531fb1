// The atomic operations of global, shared and scalar memory. They need no lock, because a kernel
// that has one runs on a single host thread.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_ATOMICS_H_
#define KERNELGATE_RUNTIME_SIM_ISA_ATOMICS_H_

#include <optional>
#include <string_view>

#include "kernelgate/runtime/sim/isa/bits.h"

namespace kernelgate::sim {

struct Atomic {
  int bytes;
  // `second` is what a compare-and-swap compares with, and the new bits of mskor.
  U64 (*function)(U64 old, U64 data, U64 second);

  // Reads the end of a mnemonic, such as "smin_x2" or "min_i64".
  static std::optional<Atomic> Parse(std::string_view name);

  // Returns the old value, or zero if `where` is null.
  U64 Apply(char* where, U64 data, U64 second) const;
  // Has a bit for each byte that Apply would change.
  uint8_t ChangedBytes(const char* where, U64 data, U64 second) const;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_ATOMICS_H_
