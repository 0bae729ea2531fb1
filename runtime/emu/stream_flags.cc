#include "kernelgate/runtime/emu/stream_flags.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "kernelgate/runtime/analysis/critical_sections.h"
#include "kernelgate/runtime/emu/happens_before.h"
#include "kernelgate/runtime/emu/shadow.h"
#include "kernelgate/runtime/emu/stale_reads.h"
#include "kernelgate/runtime/emu/streams.h"

namespace kernelgate::emu::internal {
namespace {

// A write to a flag, and what it replaced.
struct Version {
  uint64_t time;
  uint64_t previous_time;
  Value before;
};

struct Flags {
  // A launch leaves only its first and its last write.
  std::unordered_map<uintptr_t, std::vector<Version>> versions;
  // What happened up to this time may be a cause of the running launch's work, so no poll misses
  // it.
  uint64_t horizon = 0;
  // When a flag was last polled, unless it has been written since.
  std::unordered_map<uintptr_t, uint64_t> polled_at;
  // By block, thread and place in the code.
  std::map<std::tuple<uint64_t, int, Caller>, int> misses;
  // These places have polled again after getting old values.
  std::set<Caller> waits;
  // Concurrent launches' releases that an atomic has added to. Only a wait acquires them.
  std::unordered_map<uintptr_t, Releases> passed_on;
  analysis::CriticalSections sections;
  // It is of the running launch.
  uint64_t accesses = 0;
};

// Never destroyed: static objects may launch late.
Flags& TheFlags() {
  static auto& flags = *new Flags;
  return flags;
}

bool IsConcurrent(uint64_t time) {
  return has_concurrent_work && time < grid_clock.begin && ConcurrentWorkAt(time) != nullptr;
}

// The flag's last writes, as far as concurrent launches made them.
std::span<const Version> ConcurrentVersions(Span flag) {
  const auto found = TheFlags().versions.find(flag.begin);
  if (found == TheFlags().versions.end()) return {};
  const std::vector<Version>& versions = found->second;
  auto first = versions.end();
  while (first != versions.begin() && IsConcurrent(first[-1].time)) --first;
  return {first, versions.end()};
}

bool Keeps(const char* value, size_t bytes) {
  if (running_modification == nullptr) return true;
  uint64_t bits = 0;
  std::memcpy(&bits, value, bytes);
  return running_modification->apply(running_modification->function, bits) == bits;
}

// What else has touched the flag is a race, which the usual checks must see.
bool HasOnlyFlagWrites(Span flag, uint64_t last_time) {
  bool has_only = std::ranges::none_of(
      ConcurrentWork(), [&](const Work* work) { return work->ConflictsWith(flag, false); });
  ForEachStamp(flag, [&](const Stamp& stamp) {
    has_only &= stamp.Is(Access::kRead) || stamp.time < last_time || stamp.IsStrong() ||
                stamp.follows_fence;
  });
  return has_only;
}

void AcquireIfWaiting(Releases releases, const Stamp& poll) {
  if (releases == analysis::kNoReleases || !TheFlags().waits.contains(poll.caller)) return;
  TheFlags().sections.NoteAcquire();
  Acquire(releases, poll);
}

void AddVersion(Span flag, const Stamp& stamp) {
  constexpr size_t kMaxVersions = 8;
  std::vector<Version>& versions = TheFlags().versions[flag.begin];
  const Version version = {stamp.time, versions.empty() ? 0 : versions.back().time, Value(flag)};
  if (versions.size() >= 2 && versions.end()[-2].time >= grid_clock.begin) versions.pop_back();
  if (versions.size() == kMaxVersions) versions.erase(versions.begin());
  versions.push_back(version);
}

}  // namespace

void NoteCause(uint64_t time) {
  if (IsConcurrent(time)) TheFlags().horizon = std::max(TheFlags().horizon, time);
}

bool MissConcurrentWrite(Span flag, const Stamp& poll) {
  const bool stores = poll.Is(Access::kAtomic) && running_modification == nullptr;
  const std::span<const Version> versions = ConcurrentVersions(flag);
  if (stores || versions.empty()) return false;
  Flags& flags = TheFlags();
  const Version* missed = nullptr;
  int& misses = flags.misses[{block_clock.begin, static_cast<int>(poll.rank), poll.caller}];
  for (const Version& version : versions) {
    if (version.before.span.bytes != flag.bytes) return false;
    if (!Keeps(version.before.bytes, flag.bytes)) {
      flags.sections.NoteContest();
    } else if (version.time > flags.horizon &&
               // A flag may have several states, so the values get newer as the thread polls on.
               (missed == nullptr || misses >= analysis::kMaxMisses / 2)) {
      missed = &version;
    }
  }
  // With no release to acquire, the present value shows a missing fence and an old one may hide it.
  if (missed == nullptr || misses == analysis::kMaxMisses ||
      ReleasedAt(flag.begin) == analysis::kNoReleases ||
      !HasOnlyFlagWrites(flag, versions.back().time))
    return false;
  if (IsConcurrent(missed->previous_time)) {
    AcquireIfWaiting(missed->before.releases, poll);
  } else {
    Acquire(missed->before.releases, poll);
  }
  if (++misses == analysis::kMissesOfAWait) flags.waits.insert(poll.caller);
  NoteCause(missed->previous_time);
  Serve(missed->before);
  return true;
}

void AcquireFlag(Span flag, const Stamp& poll) {
  const Releases releases = ReleasedAt(flag.begin);
  if (!has_concurrent_work) return Acquire(releases, poll);
  auto& passed_on = TheFlags().passed_on;
  if (passed_on.contains(flag.begin)) AcquireIfWaiting(passed_on[flag.begin], poll);
  const std::span<const Version> versions = ConcurrentVersions(flag);
  if (versions.empty()) return Acquire(releases, poll);
  // A write that left the flag as it was ends no wait.
  if (std::memcmp(versions.back().before.bytes, flag.data(), flag.bytes) == 0) return;
  AcquireIfWaiting(releases, poll);
  if (running_modification != nullptr && poll.Is(Access::kAtomic))
    passed_on[flag.begin] = Union(passed_on[flag.begin], releases);
}

void NoteFlagAccess(Span flag, const Stamp& stamp, Semantics semantics) {
  Flags& flags = TheFlags();
  // A launch that goes on for long with no release has no flags or locks, and may be a histogram.
  constexpr uint64_t kMaxAccessesBeforeRelease = 1 << 12;
  if (++flags.accesses > kMaxAccessesBeforeRelease && last_release_or_yield < grid_clock.begin &&
      !FollowsAFence(stamp) && !flags.versions.contains(flag.begin))
    return;
  const std::span<const Version> concurrent = ConcurrentVersions(flag);
  if (!concurrent.empty()) NoteCause(concurrent.back().time);
  const analysis::CriticalSections::Use use = {block_clock.begin, flag.begin,
                                               static_cast<int>(stamp.rank)};
  if (stamp.Is(Access::kRead)) {
    flags.polled_at[flag.begin] = stamp.time;
    return flags.sections.NotePoll(use, ++now);
  }
  // Two launches that each set a flag and then read the other's cannot both miss it.
  if (const auto poll = flags.polled_at.extract(flag.begin)) NoteCause(poll.mapped());
  const bool modifies = stamp.Is(Access::kAtomic) && running_modification != nullptr;
  if (!modifies) flags.passed_on.erase(flag.begin);
  const bool changes = !modifies || !Keeps(flag.data(), flag.bytes);
  if (changes || concurrent.empty()) AddVersion(flag, stamp);
  if (!changes) return;
  flags.sections.NoteChange(use, ++now, modifies && semantics != Semantics::kAddition);
}

bool LocksAllowOrder(uint64_t block, const Stamp& earlier) {
  return TheFlags().sections.AllowOrder(block_clock.begin, block, earlier.time);
}

void BeginPolls() {
  TheFlags().misses.clear();
  TheFlags().accesses = 0;
  TheFlags().sections.BeginLaunch();
}

void ForgetFlags() { TheFlags() = {}; }

}  // namespace kernelgate::emu::internal
