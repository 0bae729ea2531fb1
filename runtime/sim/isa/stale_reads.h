// The values that flags have had. Blocks start in order, so an earlier block's flag is set by the
// time that it is read, and a kernel that does not wait for it would work. So a poll gets an older
// value, as if the write had been late.
//
// That is allowed only where some order of the waves' instructions would give the same. So a poll
// cannot miss a write that is among its causes: what its wave has done and read, and the reads and
// writes that came before its own writes of the same words.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_STALE_READS_H_
#define KERNELGATE_RUNTIME_SIM_ISA_STALE_READS_H_

#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kernelgate/runtime/sim/address_space.h"
#include "kernelgate/runtime/sim/isa/happens_before.h"

namespace kernelgate::sim {

class StaleReads {
 public:
  static constexpr int kMaxBytes = 16, kMaxWords = kMaxBytes / 4 + 1;
  // A poll can miss this many writes at once.
  static constexpr int kMaxDepth = 64;

  // What a read of some value acquires, and the block that wrote it.
  struct Source {
    Releases sequence = kNoReleases;
    U64 block = 0;
  };
  struct Change {
    Stamp stamp;
    bool is_atomic, follows_fence;
  };
  struct OldValue {
    alignas(kMaxBytes) char bytes[kMaxBytes];
    std::optional<Source> sources[kMaxWords];
  };
  // Whether an access would leave a value as it is.
  using Keeps = std::function<bool(const char* value)>;

  // It gives none for a word that nothing has written.
  using SourceOf = std::function<std::optional<Source>(U64 word)>;

  StaleReads(LaunchOrder& order, SourceOf source_of)
      : order_(order), source_of_(std::move(source_of)) {}

  void BeginInstruction(BlockOrder& block, int wave);
  bool Tracks(Span span) const;

  // Finds the oldest value that the poll may get and that it keeps, up to `depth` writes ago.
  bool Miss(Span span, int depth, const std::function<bool(const Change&)>& is_flag,
            const Keeps& keeps, OldValue& old);
  // Whether the access would have changed a value that a concurrent launch has replaced.
  bool CouldHaveWon(Span span, const Keeps& keeps) const;
  // Whether concurrent launches have written the bytes, and left them as they found them.
  bool IsRestored(Span span) const;

  void NoteRead(Span span);
  // Call it before the write is made.
  void NoteWrite(Span span, const Change& change);
  void NoteUntrackedWrite();
  void Forget(Span allocation);

 private:
  // What a word held before a write.
  struct Version {
    Change change;
    Releases write, previous_write;
    std::optional<Source> source;
    U32 value;
  };
  struct Word {
    // These are sets of causes: its last write, and that together with the reads since.
    Releases write = kNoReleases, accesses = kNoReleases;
    std::vector<Version> versions = {};
  };
  class Rewinder;

  Word& WordAt(U64 address);

  LaunchOrder& order_;
  SourceOf source_of_;
  std::unordered_map<U64, Word> words_;
  // These are the causes of all writes to other words.
  Releases untracked_ = kNoReleases;

  BlockOrder* block_ = nullptr;
  int wave_ = 0;
  // The lanes of an instruction are concurrent, so they all have these causes.
  Releases past_ = kNoReleases;
};

// Removes the entries of a table by address that lie in an allocation. Its keys are multiples of
// `step`.
template <typename Table>
void EraseAddresses(Table& table, Span allocation, U64 step) {
  if (allocation.bytes / step > table.size()) {
    std::erase_if(table, [&](const auto& entry) { return allocation.Holds(entry.first, 1); });
    return;
  }
  for (U64 address = allocation.begin; address < allocation.end(); address += step)
    table.erase(address);
}

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_STALE_READS_H_
