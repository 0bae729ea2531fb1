// Who last wrote each byte of global memory, and who has read it since. Footprints cannot tell a
// race from data that is handed over through a flag, so a launch that may do that is run again with
// this.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_SHADOW_H_
#define KERNELGATE_RUNTIME_SIM_ISA_SHADOW_H_

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "kernelgate/runtime/emu/machine.h"
#include "kernelgate/runtime/sim/isa/footprint.h"
#include "kernelgate/runtime/sim/isa/happens_before.h"
#include "kernelgate/runtime/sim/isa/stale_reads.h"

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

// What the shadows of concurrent launches share. Any other launch has one of its own.
struct ShadowMemory {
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
    // Concurrent launches' part of that sequence is here, as only a wait acquires it.
    Releases concurrent_sequence;
    bool is_atomic, follows_fence;
  };
  // Like a read, a store that leaves its bytes as they were matters only if another changes them.
  struct Read {
    Stamp stamp;
    U64 instruction, bytes;
    bool is_store, may_poll;
    // These are for a store after a fence, and for an atomic that changes and returns nothing. They
    // race only with other launches.
    bool follows_fence, is_atomic;
  };
  struct Line {
    std::vector<Write> writes;
    std::vector<Read> reads;
    // These cover the bytes of all the reads, and of those that are stores.
    U64 read_bytes = 0, repeated_bytes = 0;
  };

  std::optional<StaleReads::Source> SourceOf(U64 word);
  void Forget(Span allocation);

  LaunchOrder order;
  std::unordered_map<U64, Line> lines;
  StaleReads stale_reads{order, [this](U64 word) { return SourceOf(word); }};
  // These instructions have polled again after getting old values.
  std::unordered_set<U64> waits;
};

class Shadow {
 public:
  struct Rules {
    // Whether the kernel waits for a flag that is neither atomic nor volatile.
    bool polls_plainly;
    // Printing has atomics of its own, which must not order the kernel's data.
    Span print_buffer;
    // Whether concurrent launches share the memory.
    bool is_shared;
    // Whether polls get old values. Only such a run leaves its accesses to other launches.
    bool delays_flags;
  };

  // The footprint is that of the launch's earlier runs. Reads of what they never wrote are left
  // out, unless other launches may write it.
  Shadow(const AddressSpace& addresses, Footprint& footprint, ShadowMemory& memory,
         const Rules& rules)
      : addresses_(addresses), footprint_(footprint), memory_(memory), rules_(rules) {}

  LaunchOrder& order() const { return memory_.order; }
  Footprint& footprint() const { return footprint_; }
  // Whether a wave has read a flag that another wrote.
  bool has_read_flag() const { return has_read_flag_; }

  void BeginInstruction(BlockOrder& block, const GlobalAccess& access);
  // Call it for each lane. If it returns an old value, the lane uses that and touches nothing.
  char* Intercept(int lane, Span span, bool changes, const StaleReads::Keeps& keeps);
  // Call it for each line that the instruction touches. It throws Fault.
  void Touch(U64 line, U64 bytes, U64 changed);

 private:
  using Write = ShadowMemory::Write;
  using Read = ShadowMemory::Read;
  using Line = ShadowMemory::Line;

  bool Loads() const;
  bool IsLeftOut(U64 address) const;
  Line& LineAt(U64 address);
  bool MayPollPlainly() const;
  bool IsFlag(bool is_atomic, bool follows_fence) const;
  bool Waits() const;
  void NoteRestoredFlag(U64 flag, bool changes);
  void Acquire(Releases sequence, bool is_concurrent);
  char* Miss(int lane, Span span, const StaleReads::Keeps& keeps);
  void TrackWrite(Span span);
  U64 ConflictingBytes(const Write& write, U64 bytes, U64 changed) const;
  void CheckWrites(const Line& line, U64 address, U64 bytes, U64 changed) const;
  void CheckReads(const Line& line, U64 address, U64 bytes) const;
  [[noreturn]] void Report(U64 line, U64 bytes, Access other, const Stamp& stamp,
                           U64 instruction) const;
  void AddRead(Line& line, U64 bytes) const;
  void AddWrite(Line& line, U64 bytes, U64 changed);

  const AddressSpace& addresses_;
  Footprint& footprint_;
  ShadowMemory& memory_;
  Rules rules_;
  // A run that is undone changes only these copies of the lines.
  std::unordered_map<U64, Line> copied_lines_;
  bool has_read_flag_ = false;

  // These describe the running instruction.
  BlockOrder* block_ = nullptr;
  GlobalAccess access_ = {};
  Stamp stamp_ = {};
  // It is made at the first change, so that a lock which stays taken costs no memory.
  Releases release_ = kNoReleases;
  bool follows_fence_ = false, has_missed_ = false;
  // It overrules what is known of the instruction.
  std::optional<bool> waits_;
  StaleReads::OldValue old_values_[emu::kMaxWaveSize] = {};
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_SHADOW_H_
