#include "kernelgate/runtime/sim/hip/work_queue.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <set>
#include <utility>

namespace kernelgate::sim {
namespace {

// A card's queues fill up too.
constexpr size_t kMaxQueuedWork = 256;

bool has_fault = false;
uint64_t last_number = 0;
const Work* running = nullptr;

// These are never destroyed, because a program may call HIP as it exits.

// All that the host has waited for comes before what it queues later.
Clock& Awaited() {
  static auto& awaited = *new Clock;
  return awaited;
}

// It has the number of each chain's last work.
std::vector<uint64_t>& Chains() {
  static auto& chains = *new std::vector<uint64_t>;
  return chains;
}

// The oldest is first.
std::vector<WorkHandle>& QueuedWork() {
  static auto& queued = *new std::vector<WorkHandle>;
  return queued;
}

// These launches have been undone until other work has run, because they may be waiting for it.
std::vector<const Work*>& StalledWork() {
  static auto& stalled = *new std::vector<const Work*>;
  return stalled;
}

// Whether it can run while the running work and the stalled launches have not ended.
bool CanGoFirst(const WorkHandle& work) {
  const auto follows = [&](const Work* other) {
    return work->ancestry.Follows(other->ancestry.chain, other->ancestry.number);
  };
  return !work->is_done && work->run && !work->is_marker && !work->is_held && !follows(running) &&
         std::ranges::none_of(StalledWork(), follows);
}

// Whether all other work, queued or yet to come, follows this.
bool IsSettled(const Clock& clock) {
  return StalledWork().empty() && Awaited().Covers(clock) &&
         std::ranges::all_of(QueuedWork(), [&](const WorkHandle& work) {
           return work->is_done || work->ancestry.clock.Covers(clock);
         });
}

// The work goes on any chain whose end it follows, which keeps the chains few.
Ancestry AncestryOfNext(const std::vector<WorkHandle>& after) {
  Ancestry ancestry = {0, ++last_number, Awaited()};
  for (const WorkHandle& earlier : after) ancestry.clock.Merge(earlier->ancestry.clock);
  std::vector<uint64_t>& chains = Chains();
  while (ancestry.chain < chains.size() &&
         ancestry.clock.TimeOf(ancestry.chain) != chains[ancestry.chain])
    ++ancestry.chain;
  if (ancestry.chain == chains.size()) chains.emplace_back();
  chains[ancestry.chain] = ancestry.number;
  ancestry.clock.Advance(ancestry.chain, ancestry.number);
  return ancestry;
}

void RunWork(Work& work);

// Nothing is left to go first afterwards, so the launch does not stall again.
void RunAfterOthersIfStalled(const Work& work, const std::function<void()>& run) try {
  run();
} catch (const Stalled&) {
  StalledWork().push_back(&work);
  for (const WorkHandle& other : QueuedWork()) {
    running = &work;
    if (CanGoFirst(other)) RunWork(*other);
  }
  StalledWork().pop_back();
  running = &work;
  run();
}

void RunWork(Work& work) {
  if (work.is_done) return;
  std::ranges::sort(work.after, std::greater(),
                    [](const WorkHandle& each) { return each->ancestry.number; });
  for (const WorkHandle& earlier : work.after) RunWork(*earlier);
  work.is_done = true;
  work.after.clear();
  running = &work;
  // A host function may tell the host's threads that its stream has got this far.
  if (work.on_host) Awaited().Merge(work.ancestry.clock);
  try {
    if (work.run) RunAfterOthersIfStalled(work, std::exchange(work.run, nullptr));
  } catch (const Fault& fault) {
    if (!TheDevice().returns_faults) throw;
    if (!std::exchange(has_fault, true)) LastFault() = fault.message;
  }
}

// Other streams' newer work may overtake what the host waits for, unless it follows that.
void LetNewerWorkOvertake() {
  const std::vector<WorkHandle>& queued = QueuedWork();
  const auto last = std::find_if(queued.rbegin(), queued.rend(), [](const WorkHandle& work) {
    return work->is_needed && work->run && !work->is_marker;
  });
  if (last == queued.rend()) return;
  std::set<const Work*> followers = {last->get()};
  for (const WorkHandle& work : std::ranges::subrange(last.base(), queued.end())) {
    const auto follows = [&](const WorkHandle& each) { return followers.contains(each.get()); };
    if (std::ranges::any_of(work->after, follows)) {
      followers.insert(work.get());
    } else if (!work->is_held) {
      work->is_needed = true;
    }
  }
}

void RunNeededWork() {
  std::vector<WorkHandle>& queued = QueuedWork();
  for (const WorkHandle& work : queued | std::views::reverse) {
    for (const WorkHandle& earlier : work->after) earlier->is_needed |= work->is_needed;
  }
  for (const WorkHandle& work : queued) {
    work->is_held = work->on_host || std::ranges::any_of(work->after, [](const WorkHandle& each) {
                      return each->is_held && !each->is_done;
                    });
  }
  LetNewerWorkOvertake();
  for (const bool held : {false, true}) {
    for (const WorkHandle& work : queued | std::views::reverse) {
      if (work->is_needed && work->is_held == held && work->run) RunWork(*work);
    }
  }
  // A join would have drawn what the host waits for ahead of newer work.
  for (const WorkHandle& work : queued) {
    if (work->is_needed) RunWork(*work);
  }
  std::erase_if(queued, [](const WorkHandle& work) { return work->is_done; });
  ForgetAccessesIf(IsSettled);
}

void RunAllWork() {
  for (const WorkHandle& work : QueuedWork()) work->is_needed = true;
  RunNeededWork();
}

}  // namespace

DeviceState& TheDevice() {
  static auto& device = *new DeviceState;
  return device;
}

WorkHandle Enqueue(Work work) {
  // Work that the program never waits for may fault too, and must be counted.
  [[maybe_unused]] static const int registered = std::atexit([] { Call(FinishAllWork); });
  if (QueuedWork().size() >= kMaxQueuedWork) RunAllWork();
  std::erase(work.after, nullptr);
  work.ancestry = AncestryOfNext(work.after);
  std::erase_if(work.after, [](const WorkHandle& each) { return each->is_done; });
  return QueuedWork().emplace_back(std::make_shared<Work>(std::move(work)));
}

Error WaitFor(const WorkHandle& work) {
  if (work != nullptr) {
    work->is_needed = true;
    Awaited().Merge(work->ancestry.clock);
  }
  RunNeededWork();
  // An op may ignore the error, so it stays until the harness has stopped watching.
  const bool is_watched = TheDevice().launch_options.unwritten_reads != nullptr;
  return std::exchange(has_fault, has_fault && is_watched) ? kLaunchFailure : kSuccess;
}

Error QueryWork(const WorkHandle& work) {
  if (work != nullptr && !work->is_done && !std::exchange(work->was_queried, true))
    return kNotReady;
  return WaitFor(work);
}

void FinishAllWork() {
  for (size_t chain = 0; chain < Chains().size(); ++chain)
    Awaited().Advance(chain, Chains()[chain]);
  RunAllWork();
}

Concurrency RunningConcurrency() {
  const bool may_stall = std::ranges::any_of(QueuedWork(), CanGoFirst);
  const bool is_awaited = !StalledWork().empty();
  const bool is_concurrent = may_stall || is_awaited || HasConcurrentAccesses(running->ancestry);
  return {running->ancestry, is_concurrent ? &SharedShadow() : nullptr, may_stall, is_awaited};
}

void CheckAccesses(const Accesses& accesses) {
  CheckAgainstOtherStreams(running->ancestry, accesses, !IsSettled(running->ancestry.clock));
}

void CountWork(std::string_view name, std::string_view compiler, const Counts& counts) {
  TheDevice().nanoseconds += 1000 + counts.instructions;
  TheDevice().totals += counts;
  LogLaunch(name, compiler, counts);
}

}  // namespace kernelgate::sim
