#include "kernelgate/runtime/emu/global_races.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernelgate/runtime/emu/allocations.h"
#include "kernelgate/runtime/emu/happens_before.h"
#include "kernelgate/runtime/emu/races.h"
#include "kernelgate/runtime/emu/shadow.h"
#include "kernelgate/runtime/emu/stale_reads.h"
#include "kernelgate/runtime/emu/state.h"
#include "kernelgate/runtime/emu/stream_flags.h"

namespace kernelgate::emu::internal {
namespace {

const char* NoOrder() {
  return launching_graph ? " is on another stream or another branch of the graph, and no event or "
                           "edge orders the two"
                         : " is on another stream, and no event orders the two";
}

std::string Text(uint3 index) {
  return "(" + std::to_string(index.x) + "," + std::to_string(index.y) + "," +
         std::to_string(index.z) + ")";
}

std::string Describe(const Stamp& stamp, const Work& work) {
  const bool is_unnamed = work.kernel == kKernelByAddress && SiteOf(stamp.caller) != nullptr;
  return std::string("the ") + stamp.Noun() + " by " +
         (is_unnamed ? "kernel " + FunctionOf(stamp.caller) : work.Name()) + Where(stamp.caller);
}

[[noreturn]] void ReportBetweenStreams(const std::string& earlier, const Stamp& later,
                                       uintptr_t address) {
  FaultAt(later.caller, hipErrorLaunchFailure, "race between streams on %s: this %s%s: %s%s",
          NameOfMemory(address).c_str(), later.Noun(), Where(later.caller).c_str(), earlier.c_str(),
          NoOrder());
}

const char* WhatIsMissing(const Stamp& earlier, const Stamp& later) {
  if (IsOfRunningBlock(earlier)) {
    return earlier.wave == later.wave ? "have no barrier or wave operation between them"
                                      : "have no barrier between them";
  }
  if (IsFenced(earlier)) {
    return "are not ordered: the other block has a fence, but no atomic or volatile flag that this "
           "thread has seen comes after it. Is a barrier missing on either side of the flag?";
  }
  return "are not ordered: blocks need atomics, or a __threadfence and then a flag";
}

[[gnu::cold]] void Report(const Stamp& earlier, const Stamp& later, uintptr_t address) {
  if (!reports_races) return;
  in_kernel = false;
  const std::optional<uint3> block = BlockOf(earlier);
  if (!block) {
    ReportBetweenStreams(Describe(earlier, *ConcurrentWorkAt(earlier.time)), later, address);
  }
  FaultAt(later.caller, hipErrorLaunchFailure,
          "global-memory race on %s: this %s%s and the %s by block %s, thread %s%s %s",
          NameOfMemory(address).c_str(), later.Noun(), Where(later.caller).c_str(), earlier.Noun(),
          Text(*block).c_str(), Text(IndexOfThread(earlier.rank)).c_str(),
          Where(earlier.caller).c_str(), WhatIsMissing(earlier, later));
}

void CheckAgainstCopies(Span span, const Stamp& stamp) {
  for (const Work* work : ConcurrentWork()) {
    if (!reports_races || !work->ConflictsWith(span, !stamp.Is(Access::kRead))) continue;
    ReportBetweenStreams(work->Name(), stamp, span.begin);
  }
}

// A thread that has seen a counter or a flag may reset it with a plain write, as the last block of
// a reduction does. The other blocks' atomics on it come after their fences, so none is published.
bool MayReset(const Stamp& earlier, const Stamp& later) {
  if (!earlier.IsStrong() && !earlier.follows_fence) return false;
  return block_clock.atomic[later.wave] >= block_clock.begin ||
         std::ranges::any_of(block_clock.atomic, [](uint64_t time) {
           return time >= block_clock.begin && time < block_clock.barrier;
         });
}

// This is the quick part of HappensBefore.
[[gnu::always_inline]] inline bool Supersedes(const Stamp& read, const Stamp& other) {
  if (other.time < ordered_before || grid_clock.IsBeforeBarrier(other.time)) return true;
  return other.time >= block_clock.grid_phase && other.Is(Access::kRead) &&
         AreOrderedInBlock(other, read);
}

// Gives the cell to `stamp`. What was there is kept, unless it is a read that comes before that. A
// write among the earlier reads is first.
[[gnu::noinline]] void ReplaceRead(ShadowPage& page, size_t i, const Stamp& stamp) {
  const OutsideKernel outside;
  if (page.reads == nullptr) page.reads = page.NewCells();
  const Stamp other = std::exchange(page.reads[i], stamp);
  const auto is_ordered = [&](const Stamp& earlier) {
    return earlier.time < ordered_before ||
           (earlier.Is(Access::kRead) && stamp.Is(Access::kRead) && HappensBefore(earlier, stamp));
  };
  // Only the last plain write matters to atomics, as it was checked against the one before.
  if (is_ordered(other) || (!other.Is(Access::kRead) && !stamp.Is(Access::kRead))) return;
  // Every block of a large grid may read the same table, and have a fence.
  constexpr size_t kMaxEarlierReadBytes = 64 << 20;
  if (earlier_read_bytes >= kMaxEarlierReadBytes) {
    // The earlier read stays, as the later one's thread may well be the next to write.
    if (stamp.Is(Access::kRead)) page.reads[i] = other;
    return;
  }
  if (page.earlier_reads.empty()) {
    page.earlier_reads.resize(ShadowPage::kBytes >> page.cell_shift);
    earlier_read_bytes += std::span(page.earlier_reads).size_bytes();
  }
  std::vector<Stamp>& reads = page.earlier_reads[i];
  if (!other.Is(Access::kRead) && !reads.empty() && !reads.front().Is(Access::kRead)) {
    reads.front() = other;
    return;
  }
  const size_t capacity = reads.capacity();
  KeepEarlierRead(reads, other, is_ordered);
  earlier_read_bytes += (reads.capacity() - capacity) * sizeof(Stamp);
  if (!other.Is(Access::kRead)) std::swap(reads.front(), reads.back());
}

[[gnu::always_inline]] inline void AddRead(ShadowPage& page, size_t i, const Stamp& stamp) {
  Stamp& other = page.reads[i];
  if (Supersedes(stamp, other)) {
    other = stamp;
  } else if (other.time < grid_clock.begin || !other.Is(Access::kRead) ||
             !StandsFor(other, stamp)) {
    ReplaceRead(page, i, stamp);
  }
}

// Returns whether the read gets an old value.
bool CheckRead(const Stamp& write, const Stamp& stamp, uintptr_t address) {
  if (write.IsStrong()) {
    NoteCause(write.time);
    return ServeOldValue(address, write, stamp);
  }
  const bool polls_flag = write.follows_fence && stamp.IsStrong();
  if (!polls_flag && !HappensBefore(write, stamp)) Report(write, stamp, address);
  return false;
}

// Returns whether the two are in no order.
bool Suspect(const Stamp& earlier, const Stamp& stamp, Span cell) {
  if (HappensBefore(earlier, stamp)) return false;
  if (stamp.Is(Access::kAtomic)) {
    Report(earlier, stamp, cell.begin);
  } else {
    SuspectWrite(Report, earlier, stamp, cell.begin, cell.bytes);
  }
  return true;
}

void CheckWrite(const Stamp& write, const Stamp& stamp, Span cell) {
  if (!stamp.IsStrong()) {
    if (!MayReset(write, stamp)) Suspect(write, stamp, cell);
    return;
  }
  // Two volatile writes with no fence are how `+=` on a volatile loses an update.
  const bool loses_update = write.is_volatile && stamp.is_volatile &&
                            write.time >= ordered_before && !FollowsAFence(write) &&
                            !FollowsAFence(stamp);
  if (!write.follows_fence && (!write.IsStrong() || loses_update)) Suspect(write, stamp, cell);
}

// `other` is a plain read, or the plain write that atomics have followed. Returns whether it races.
bool CheckAgainstRead(const Stamp& other, const Stamp& stamp, Span cell) {
  // A flag may be written while others poll it.
  const bool conflicts =
      stamp.IsStrong() ? other.Is(Access::kWrite) && !other.follows_fence : !MayReset(other, stamp);
  return conflicts && Suspect(other, stamp, cell);
}

void CheckEarlierReads(std::vector<Stamp>& reads, const Stamp& stamp, Span cell) {
  if (!stamp.IsStrong()) {
    // What races with a read that this write follows also races with this write.
    while (!reads.empty() && !CheckAgainstRead(reads.back(), stamp, cell)) reads.pop_back();
  } else if (!reads.empty()) {
    CheckAgainstRead(reads.front(), stamp, cell);
  }
}

// Returns whether a read gets an old value.
template <Access kAccess>
[[gnu::noinline]] bool CheckCell(ShadowPage& page, Span cell, const Stamp& stamp) {
  const OutsideKernel outside;
  const size_t i = page.CellOf(cell.begin);
  const Stamp write = page.writes == nullptr ? Stamp{} : page.writes[i];
  if constexpr (kAccess == Access::kRead) {
    if (!stamp.IsStrong()) AddRead(page, i, stamp);
    return write.time >= ordered_before && CheckRead(write, stamp, cell.begin);
  } else {
    CheckWrite(write, stamp, cell);
    if (page.reads != nullptr) CheckAgainstRead(page.reads[i], stamp, cell);
    if (!page.earlier_reads.empty()) CheckEarlierReads(page.earlier_reads[i], stamp, cell);
    // Other threads' atomics may yet race with a plain write, so it is not forgotten.
    if (stamp.IsStrong() && !write.IsStrong() && write.time >= ordered_before)
      ReplaceRead(page, i, write);
    page.writes[i] = stamp;
    return false;
  }
}

// Returns whether a read gets an old value.
template <Access kAccess>
[[gnu::always_inline]] inline bool CheckCells(uintptr_t address, size_t bytes, const Stamp& stamp) {
  bool is_stale = false;
  for (const uintptr_t end = address + bytes; address < end;) {
    ShadowPage& page = ShadowPageFor(address, end - address);
    Stamp*& own = kAccess == Access::kRead ? page.reads : page.writes;
    const Stamp* other = kAccess == Access::kRead ? page.writes : page.reads;
    if (own == nullptr) own = page.NewCells();
    const size_t cell_bytes = size_t{1} << page.cell_shift;
    do {
      const size_t i = page.CellOf(address);
      if (!stamp.IsStrong() && (other == nullptr || other[i].time < ordered_before) &&
          (kAccess == Access::kRead || own[i].time < ordered_before)) {
        if constexpr (kAccess == Access::kRead) {
          AddRead(page, i, stamp);
        } else {
          own[i] = stamp;
        }
      } else {
        is_stale |= CheckCell<kAccess>(page, {address, cell_bytes}, stamp);
      }
      address += cell_bytes;
    } while (address < end && address % ShadowPage::kBytes != 0);
  }
  return is_stale;
}

}  // namespace

template <Access kAccess>
void CheckGlobalAccess(uintptr_t address, size_t bytes, Caller caller, Semantics semantics) {
  if (serves_old_values) RestorePresentValues();
  if (kAccess != Access::kRead && unjudged_writes > 0) JudgeWrites();
  Stamp stamp = StampNow(kAccess, caller, semantics == Semantics::kVolatile);
  if (kAccess == Access::kWrite && unused_fences[stamp.rank] > block_clock.begin) {
    stamp.follows_fence = true;
    unused_fences[stamp.rank] = 0;
  }
  if (kAccess != Access::kWrite && stamp.IsStrong() && has_concurrent_work && reports_races) {
    const OutsideKernel outside;
    if (MissConcurrentWrite({address, bytes}, stamp)) return;
  }
  const bool is_stale = CheckCells<kAccess>(address, bytes, stamp);
  if (!stamp.IsStrong() && !stamp.follows_fence && !has_concurrent_work) return;

  const OutsideKernel outside;
  CheckAgainstCopies({address, bytes}, stamp);
  if (kAccess != Access::kWrite && stamp.IsStrong() && !is_stale)
    AcquireFlag({address, bytes}, stamp);
  if ((stamp.IsStrong() || stamp.follows_fence) && bytes <= sizeof(Value::bytes))
    NoteFlagAccess({address, bytes}, stamp, semantics);
  if (kAccess == Access::kRead) return;
  if (stamp.IsStrong()) KeepOldValue({address, bytes}, stamp, semantics);
  if (stamp.IsStrong() || stamp.follows_fence) Release(address, stamp);
}
template void CheckGlobalAccess<Access::kRead>(uintptr_t, size_t, Caller, Semantics);
template void CheckGlobalAccess<Access::kWrite>(uintptr_t, size_t, Caller, Semantics);
template void CheckGlobalAccess<Access::kAtomic>(uintptr_t, size_t, Caller, Semantics);

void CheckCopy(const Work& copy) {
  if (!has_concurrent_work || !reports_races) return;
  for (const bool writes : {false, true}) {
    const Rows& rows = writes ? copy.written : copy.read;
    std::string earlier;
    for (size_t row = 0; row < rows.Count() && earlier.empty(); ++row) {
      for (const Work* work : ConcurrentWork()) {
        if (work->ConflictsWith(rows.Row(row), writes)) earlier = work->Name();
      }
      ForEachStamp(rows.Row(row), [&](const Stamp& stamp) {
        if (!earlier.empty() || (!writes && stamp.Is(Access::kRead))) return;
        if (const Work* work = ConcurrentWorkAt(stamp.time)) earlier = Describe(stamp, *work);
      });
    }
    if (earlier.empty()) continue;
    const char* const does = copy.kind == Work::Kind::kFree ? " frees it: "
                             : writes                       ? " writes it: "
                                                            : " reads it: ";
    const std::string message = "race between streams on " + NameOfMemory(rows.first.begin) + ": " +
                                copy.Name() + does + earlier + NoOrder();
    return SetPendingFault(hipErrorLaunchFailure, message.c_str());
  }
}

}  // namespace kernelgate::emu::internal
