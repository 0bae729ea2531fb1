// Who last wrote each byte of global memory, and who has read it since. Footprints cannot tell a
// race from data that is handed over through a flag, so a launch that may do that is run again with
// this.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_SHADOW_H_
#define KERNELGATE_RUNTIME_SIM_ISA_SHADOW_H_

#include <unordered_map>
#include <vector>

#include "kernelgate/runtime/sim/isa/footprint.h"
#include "kernelgate/runtime/sim/isa/happens_before.h"

namespace kernelgate::sim {

// What one instruction does in global memory.
struct GlobalAccess {
  Footprint::Use use;
  Site site;
  // Whether it is a coherent load, or an atomic that returns a value.
  bool polls;
  // Whether it is a read-modify-write.
  bool modifies;
  // Whether all its lanes touch one word or pair of words, as those of a plain flag do.
  bool is_uniform = false;
};

class Shadow {
 public:
  struct Rules {
    bool hides_releases;
    // Whether the kernel waits for a flag that is neither atomic nor volatile.
    bool polls_plainly;
    // Printing has atomics of its own, which must not order the kernel's data.
    Span print_buffer;
  };

  // The footprint is that of the launch's first run. Reads of what it never wrote are left out.
  Shadow(const AddressSpace& memory, const Footprint& footprint, const Rules& rules)
      : memory_(memory), footprint_(footprint), rules_(rules), order_{rules.hides_releases} {}

  LaunchOrder& order() { return order_; }

  void BeginInstruction(BlockOrder& block, const GlobalAccess& access);
  // Call it for each line that the instruction touches. It throws Fault.
  void Touch(U64 line, U64 bytes, U64 changed);

 private:
  struct Write {
    Stamp stamp;
    U64 instruction;
    // These are the bytes of which it is the last write.
    U64 last;
    // These are the bytes that it changed, and that no plain store has changed since.
    U64 changed;
    Releases release;
    // A read acquires this release sequence, which an atomic takes over from the write before it.
    Releases sequence;
    bool is_atomic, follows_fence;
  };
  // Like a read, a store that leaves its bytes as they were matters only if another changes them.
  struct Read {
    Stamp stamp;
    U64 instruction, bytes;
    bool is_store, may_poll;
  };
  struct Line {
    std::vector<Write> writes;
    std::vector<Read> reads;
    // These cover the bytes of all the reads, and of those that are stores.
    U64 read_bytes = 0, repeated_bytes = 0;
  };

  bool MayPollPlainly() const;
  bool IsFlag(const Write& write) const;
  U64 ConflictingBytes(const Write& write, U64 bytes, U64 changed) const;
  void CheckWrites(const Line& line, U64 address, U64 bytes, U64 changed) const;
  void CheckReads(const Line& line, U64 address, U64 bytes) const;
  [[noreturn]] void Report(U64 line, U64 bytes, Access other, const Stamp& stamp,
                           U64 instruction) const;
  void AddRead(Line& line, U64 bytes) const;
  void AddWrite(Line& line, U64 bytes, U64 changed);

  const AddressSpace& memory_;
  const Footprint& footprint_;
  Rules rules_;
  LaunchOrder order_;
  std::unordered_map<U64, Line> lines_;

  // These describe the running instruction.
  BlockOrder* block_ = nullptr;
  GlobalAccess access_ = {};
  Stamp stamp_ = {};
  // It is made at the first change, so that a lock which stays taken costs no memory.
  Releases release_ = kNoReleases;
  bool follows_fence_ = false;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_SHADOW_H_
