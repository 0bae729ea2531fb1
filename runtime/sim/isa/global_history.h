// The footprints of a block's waves since its last barrier, and of the whole block. If a launch is
// run again with a shadow, accesses go to that in their place.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_GLOBAL_HISTORY_H_
#define KERNELGATE_RUNTIME_SIM_ISA_GLOBAL_HISTORY_H_

#include <memory>
#include <optional>
#include <vector>

#include "kernelgate/runtime/sim/isa/backup.h"
#include "kernelgate/runtime/sim/isa/footprint.h"
#include "kernelgate/runtime/sim/isa/shadow.h"

namespace kernelgate::sim {

class GlobalHistory {
 public:
  // The shadow may be null.
  void StartBlock(size_t waves, Backup& backup, Shadow* shadow);
  // Call it at the block's end too.
  void PassBarrier();
  // An atomic in shared memory may be a lock's, which orders the block's waves.
  void NoteSharedAtomic();

  // Null unless there is a shadow.
  BlockOrder* order() const { return order_.get(); }
  const Footprint& footprint() const { return block_; }
  // It is the worst between two waves.
  const std::optional<Conflict>& conflict() const { return conflict_; }
  // Whether one wave has polled what another wrote.
  bool shares_flag() const { return shares_flag_; }
  // Whether an atomic has returned a value after the block wrote, as one that counts arrivals does.
  bool counts_arrivals() const { return counts_arrivals_; }

  // Joins the lanes of one instruction into lines. It throws Fault.
  class Recorder {
   public:
    Recorder(GlobalHistory& history, const GlobalAccess& access);

    // Call it before a write is made.
    void Finish() { StartLine(0); }

    // It needs a shadow. See Shadow::Intercept.
    char* Intercept(int lane, Span span, bool changes, const StaleReads::Keeps& keeps) const {
      return history_.shadow_->Intercept(lane, span, changes, keeps);
    }

    // `changed` has a bit for each byte.
    void Add(U64 address, int bytes, U64 changed = 0) {
      const U64 offset = address % Footprint::kLineBytes, room = Footprint::kLineBytes - offset;
      if (address - offset != line_) StartLine(address - offset);
      bytes_ |= LowBits(bytes) << offset;
      changed_ |= changed << offset;
      if (static_cast<U64>(bytes) <= room) return;
      StartLine(address + room);
      bytes_ = LowBits(bytes) >> room;
      changed_ = changed >> room;
    }

   private:
    void StartLine(U64 line);

    GlobalHistory& history_;
    Footprint::Use use_;
    Site site_;
    bool polls_;
    U64 line_ = 0, bytes_ = 0, changed_ = 0;
  };

 private:
  std::vector<Footprint> waves_;
  Footprint since_barrier_, block_;
  std::optional<Conflict> conflict_;
  Backup* backup_ = nullptr;
  Shadow* shadow_ = nullptr;
  std::unique_ptr<BlockOrder> order_;
  bool may_lock_ = false, has_written_ = false, shares_flag_ = false, counts_arrivals_ = false;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_GLOBAL_HISTORY_H_
