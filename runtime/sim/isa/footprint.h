// The bytes of global memory that a wave, a block or a launch has touched. Two that nothing orders
// race if their footprints conflict, however the host's threads happened to run them.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_FOOTPRINT_H_
#define KERNELGATE_RUNTIME_SIM_ISA_FOOTPRINT_H_

#include <array>
#include <optional>

#include "kernelgate/runtime/sim/address_space.h"
#include "kernelgate/runtime/sim/chip.h"
#include "kernelgate/runtime/sim/isa/page_table.h"

namespace kernelgate::sim {

// A copy has no instruction.
struct Site {
  U64 instruction : 56 = 0;
  U64 wave : 8 = 0;
};

struct Conflict {
  enum Severity {
    // This write repeats the value that the other gave.
    kRepeats,
    // This one changes a value that the other repeated.
    kOverwrites,
    // One is a read, whose value may be discarded.
    kReads,
    kCertain,
  };
  Severity severity;
  U64 address;
  Access access, other_access;
  // Each is the first to touch the page in that way.
  Site site, other_site;

  // `other` is "wave" or "block".
  Fault Describe(const AddressSpace& memory, const char* other) const;
  // The two accesses follow it.
  std::string DescribeBetweenStreams(const AddressSpace& memory) const;
};

class Footprint {
 public:
  // A mask covers this many bytes.
  static constexpr U64 kLineBytes = 64;

  using Masks = std::array<U64, kPageBytes / kLineBytes>;

  // A coherent load polls, and so does an atomic that only returns the value. A coherent store is
  // atomic. A write that gives a byte a new value changes it too.
  enum Use { kRead, kWritten, kAtomic, kPolled, kChanged, kUses };
  static Access AccessOf(Use use) {
    if (use == kAtomic) return Access::kAtomic;
    return use == kWritten || use == kChanged ? Access::kWrite : Access::kRead;
  }

  struct Page {
    U64 address;
    Masks uses[kUses];
    Site sites[kChanged];

    // It replaces `worst` only by a worse conflict.
    void FindConflict(const Page& earlier, bool reads_poll_atomics,
                      std::optional<Conflict>& worst) const;
    bool HasWrites() const { return Either(uses[kWritten], uses[kAtomic]) != Masks(); }
    // Drops the uses that a later page repeats, and returns whether any are left.
    bool Subtract(const Page& later);
  };

  // Returns whether the page is new to writes and atomics.
  bool Add(Use use, U64 line, U64 bytes, U64 changed, Site site);
  // It is for a copy.
  void Add(Access access, Span span);
  void Merge(const Footprint& other);
  void Forget(Span allocation);
  void Clear();

  const std::vector<Page>& pages() const { return table_.pages(); }
  bool has_writes() const { return has_writes_; }
  bool has_polls() const { return has_polls_; }
  bool WritesPageOf(U64 address) const;
  U64 AtomicBytesOf(U64 line) const;
  bool Polls(U64 address) const;
  // Whether either polls what the other writes.
  bool SharesFlagWith(const Footprint& other) const;
  // It gives the worst, or the first of those. A read may poll an atomic.
  std::optional<Conflict> ConflictWith(const Footprint& earlier) const;

  // Calls it with each page's address, and a mask for each line.
  template <typename Visit>
  void ForEachWrittenPage(Visit visit) const {
    for (const Page& page : table_.pages()) {
      const Masks written = Either(page.uses[kWritten], page.uses[kAtomic]);
      if (written != Masks()) visit(page.address, written);
    }
  }

 private:
  static Masks Either(Masks a, const Masks& b) {
    for (size_t i = 0; i < a.size(); ++i) a[i] |= b[i];
    return a;
  }

  PageTable<Page> table_;
  bool has_writes_ = false, has_polls_ = false;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_FOOTPRINT_H_
