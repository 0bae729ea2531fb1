// Between two barriers each wave runs once, and between two wave operations each of its lanes does.
// So of several unordered reads it is usually enough to remember the first: its thread cannot come
// back. Where it can, or where it releases its read, the others are kept too.

#include "kernelgate/runtime/emu/shared_races.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "kernelgate/runtime/emu/races.h"
#include "kernelgate/runtime/emu/state.h"
#include "kernelgate/runtime/emu/unwritten.h"

namespace kernelgate::emu::internal {
namespace {

constexpr size_t kWordBytes = 4;

struct History {
  Stamp write;
  Stamp read;
};
History word_histories[kSharedNumbers / kWordBytes];
History byte_histories[kSharedNumbers];

// A history's entry counts while its read is marked as split. Never destroyed: static objects may
// launch late.
std::unordered_map<const History*, std::vector<Stamp>>& EarlierReads() {
  static auto& reads = *new std::unordered_map<const History*, std::vector<Stamp>>;
  return reads;
}

[[gnu::cold]] void Report(const Stamp& earlier, const Stamp& later, uintptr_t /*address*/) {
  if (!reports_races) return;
  in_kernel = false;
  const uint3 other = IndexOfThread(earlier.rank);
  FaultAt(later.caller, hipErrorLaunchFailure,
          "shared-memory race: this %s%s and the %s by thread (%u,%u,%u)%s have no %s between them",
          later.Noun(), Where(later.caller).c_str(), earlier.Noun(), other.x, other.y, other.z,
          Where(earlier.caller).c_str(),
          earlier.wave == later.wave ? "barrier or wave operation" : "barrier");
}

bool IsWritten(const History& history) { return history.write.time >= block_clock.begin; }

[[gnu::noinline]] void KeepRead(History& history, const Stamp& stamp) {
  const OutsideKernel outside;
  std::vector<Stamp>& reads = EarlierReads()[&history];
  if (!history.read.split) reads.clear();
  KeepEarlierRead(reads, history.read,
                  [&](const Stamp& read) { return AreOrderedInBlock(read, stamp); });
  history.read = stamp;
  history.read.split = true;
}

[[gnu::always_inline]] inline void AddRead(History& history, const Stamp& stamp) {
  if (AreOrderedInBlock(history.read, stamp)) {
    const bool has_earlier = history.read.split && history.read.time >= block_clock.barrier;
    history.read = stamp;
    if (has_earlier) history.read.split = true;
  } else if (!StandsFor(history.read, stamp)) {
    KeepRead(history, stamp);
  }
}

[[gnu::noinline]] void CheckEarlierReads(History& history, const Stamp& stamp, Span span) {
  const OutsideKernel outside;
  std::vector<Stamp>& reads = EarlierReads()[&history];
  while (!reads.empty() && AreOrderedInBlock(reads.back(), stamp)) reads.pop_back();
  history.read.split = !reads.empty();
  if (!reads.empty()) SuspectWrite(Report, reads.back(), stamp, span.begin, span.bytes);
}

void Split(const History& word, History* bytes) {
  std::fill_n(bytes, kWordBytes, word);
  if (!word.read.split) return;
  const OutsideKernel outside;
  for (size_t i = 0; i < kWordBytes; ++i) EarlierReads()[&bytes[i]] = EarlierReads()[&word];
}

// A read never conflicts with an atomic: it is how a compare-and-swap loop begins.
template <Access kAccess>
[[gnu::always_inline]] inline void Check(History& history, const Stamp& stamp, uintptr_t address,
                                         size_t bytes) {
  if (kAccess != Access::kWrite && !IsWritten(history)) [[unlikely]] {
    ReadUnwrittenShared({address, bytes}, stamp.caller);
  }
  const bool after_write = AreOrderedInBlock(history.write, stamp);
  const bool write_is_atomic = history.write.Is(Access::kAtomic);
  if constexpr (kAccess == Access::kRead) {
    if (!after_write && !write_is_atomic) Report(history.write, stamp, address);
    AddRead(history, stamp);
  } else {
    if (!after_write) {
      if (kAccess == Access::kAtomic && write_is_atomic) return;
      SuspectWrite(Report, history.write, stamp, address, bytes);
    } else if (kAccess == Access::kWrite && !AreOrderedInBlock(history.read, stamp)) {
      SuspectWrite(Report, history.read, stamp, address, bytes);
    } else if (kAccess == Access::kWrite && history.read.split) {
      CheckEarlierReads(history, stamp, {address, bytes});
    } else if (kAccess == Access::kAtomic && !write_is_atomic &&
               history.write.time >= block_clock.barrier) {
      // Other threads' atomics may yet race with the plain write, so it is not forgotten.
      AddRead(history, stamp);
      return;
    }
    history.write = stamp;
  }
}

// One history can stand for a word's four once they are alike in all that still matters.
bool CanMerge(const History* bytes) {
  return std::all_of(bytes, bytes + kWordBytes, [&](const History& history) {
    return history.write.time < block_clock.barrier && history.read.time < block_clock.barrier &&
           IsWritten(history) == IsWritten(bytes[0]);
  });
}

}  // namespace

template <Access kAccess>
void CheckSharedAccess(uintptr_t address, size_t number, size_t bytes, Caller caller) {
  if (kAccess != Access::kRead && unjudged_writes > 0) JudgeWrites();
  const Stamp stamp = StampNow(kAccess, caller);
  for (const size_t end = number + bytes; number < end;) {
    const size_t part = std::min(end - number, kWordBytes - number % kWordBytes);
    History& word = word_histories[number / kWordBytes];
    History* const of_bytes = &byte_histories[number - number % kWordBytes];
    if (part == kWordBytes && word.write.split && CanMerge(of_bytes)) word = of_bytes[0];
    if (part == kWordBytes && !word.write.split) {
      Check<kAccess>(word, stamp, address, kWordBytes);
    } else {
      if (!word.write.split) Split(word, of_bytes);
      word.write.split = true;
      for (size_t i = 0; i < part; ++i) {
        Check<kAccess>(byte_histories[number + i], stamp, address + i, 1);
      }
    }
    number += part;
    address += part;
  }
}
template void CheckSharedAccess<Access::kRead>(uintptr_t, size_t, size_t, Caller);
template void CheckSharedAccess<Access::kWrite>(uintptr_t, size_t, size_t, Caller);
template void CheckSharedAccess<Access::kAtomic>(uintptr_t, size_t, size_t, Caller);

void KeepSharedHistories(size_t bytes, Snapshot& snapshot) {
  const size_t words = bytes / kWordBytes;
  snapshot.Take(EarlierReads());
  snapshot.KeepBytes({AddressOf(word_histories), words * sizeof(History)});
  for (size_t i = 0; i < words; ++i) {
    if (!word_histories[i].write.split) continue;
    snapshot.KeepBytes({AddressOf(&byte_histories[i * kWordBytes]), kWordBytes * sizeof(History)});
  }
}

void ClearSharedHistories(size_t bytes) {
  std::fill_n(word_histories, bytes / kWordBytes, History{});
}

}  // namespace kernelgate::emu::internal
