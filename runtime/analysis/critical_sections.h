// When blocks held locks. Two concurrent launches may take a lock in either order, so it orders
// only the accesses that both make while they hold it.

#ifndef KERNELGATE_RUNTIME_ANALYSIS_CRITICAL_SECTIONS_H_
#define KERNELGATE_RUNTIME_ANALYSIS_CRITICAL_SECTIONS_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

namespace kernelgate::analysis {

class CriticalSections {
 public:
  // A thread's use of a word that may be a lock. The thread acts for its whole block.
  struct Use {
    uint64_t block;
    uintptr_t lock;
    int thread;

    auto operator<=>(const Use&) const = default;
  };

  // A ticket lock is held from the last poll.
  void NotePoll(const Use& use, uint64_t time) {
    const auto held = held_.find(use);
    if (held == held_.end() || !held->second.is_taken) Hold(use, {time, /*is_taken=*/false});
  }

  // An exchange takes a lock that the thread has not taken yet. Any other change gives it up.
  void NoteChange(const Use& use, uint64_t time, bool is_exchange) {
    const auto held = held_.extract(use);
    if (!held.empty()) ended_[use.block].push_back({use.lock, held.mapped().since, time});
    if (is_exchange && (held.empty() || !held.mapped().is_taken))
      Hold(use, {time, /*is_taken=*/true});
  }

  void BeginLaunch() { could_have_won_ = has_acquired_ = false; }
  // The launch has made an atomic that would also have succeeded before a concurrent launch's.
  void NoteContest() {
    could_have_won_ = true;
    has_locks_ |= has_acquired_;
  }
  // It has acquired a concurrent launch's release.
  void NoteAcquire() {
    has_acquired_ = true;
    has_locks_ |= could_have_won_;
  }

  // Whether what `block` has acquired orders it after `other`'s access at that time. Once launches
  // have met at a lock, it must hold one that the other held.
  bool AllowOrder(uint64_t block, uint64_t other, uint64_t time) const {
    if (!has_locks_) return true;
    const auto sections = ended_.find(other);
    if (sections == ended_.end()) return false;
    return std::any_of(std::ranges::upper_bound(sections->second, time, {}, &Section::end),
                       sections->second.end(), [&](const Section& section) {
                         if (section.begin > time) return false;
                         const auto held = held_.lower_bound({block, section.lock, 0});
                         return held != held_.end() && held->first.block == block &&
                                held->first.lock == section.lock;
                       });
  }

 private:
  struct Held {
    uint64_t since;
    bool is_taken;
  };
  struct Section {
    uintptr_t lock;
    uint64_t begin, end;
  };

  void Hold(const Use& use, Held held) {
    // Most polled words are no locks, and are never given up. The oldest block's go first.
    constexpr size_t kMaxHeld = 1 << 14;
    if (held_.size() == kMaxHeld) held_.erase(held_.begin());
    held_[use] = held;
  }

  bool could_have_won_ = false, has_acquired_ = false, has_locks_ = false;
  std::map<Use, Held> held_;
  std::unordered_map<uint64_t, std::vector<Section>> ended_;
};

}  // namespace kernelgate::analysis

#endif  // KERNELGATE_RUNTIME_ANALYSIS_CRITICAL_SECTIONS_H_
