// What orders the accesses of a launch's waves: barriers, and releases that a wave has acquired.
//
// LLVM's "User Guide for AMDGPU Backend" says what a fence becomes. From gfx942 on, only
// buffer_wbl2 shows a block's stores to all others. On the other chips a wave need only wait for
// its stores.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_HAPPENS_BEFORE_H_
#define KERNELGATE_RUNTIME_SIM_ISA_HAPPENS_BEFORE_H_

#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "kernelgate/runtime/analysis/critical_sections.h"
#include "kernelgate/runtime/analysis/releases.h"
#include "kernelgate/runtime/sim/isa/ancestry.h"
#include "kernelgate/runtime/sim/isa/bits.h"

namespace kernelgate::sim {

using analysis::kNoReleases;
using analysis::Releases;

struct Stamp {
  U64 time : 56;
  U64 wave : 8;
  U64 block;
};

// A point in a wave's run.
struct Moment {
  Stamp stamp;
  // The time of the block's last barrier.
  U64 barrier;

  // `earlier` is of the same block.
  bool Follows(const Stamp& earlier) const {
    return earlier.time < barrier || (earlier.wave == stamp.wave && earlier.time <= stamp.time);
  }
};

// It covers one launch, or several that may be concurrent. Their waves run on one host thread, so
// one counter orders all that they do.
struct LaunchOrder {
  struct Launch {
    U64 first_block;
    size_t chain;
    uint64_t number;
    std::function<std::string(U64 instruction)> describe;
    // These are sets of `causes`: what came before it, and that together with all it has done.
    Releases before, past;
  };

  void BeginLaunch(const Ancestry& ancestry, decltype(Launch::describe) describe);
  const Launch& LaunchOf(U64 block) const;
  // Whether the block is of an earlier launch that no stream orders before the running one.
  bool IsConcurrent(U64 block) const;

  bool hides_releases = false;
  U64 now = 0;
  analysis::ReleaseGraph graph = {};
  // There is one for each block, in the order in which they started.
  std::vector<analysis::ReleaseLog<Moment>> logs = {};
  Releases grid_barrier = kNoReleases;
  // Its nodes are the writes to flags. See stale_reads.h.
  analysis::ReleaseGraph causes = {};

  std::vector<Launch> launches = {};
  Ancestry running = {};
  analysis::CriticalSections sections = {};
};

class BlockOrder {
 public:
  BlockOrder(LaunchOrder& launch, size_t waves);

  void PassBarrier();
  // The wave has waited for vector memory instructions.
  void Wait(int wave);
  // The wave has written its cache back, or invalidated it.
  void Fence(int wave, bool writes_back);
  void ReachGridBarrier(int wave);
  void LeaveGridBarrier(int wave) { Acquire(wave, launch_.grid_barrier); }

  Stamp StampNow(int wave) { return {++launch_.now, static_cast<U64>(wave), block_}; }
  // Returns whether it is the wave's first write since a fence, which may set a plain flag.
  bool NoteWrite(int wave, bool is_plain);
  Releases Release(const Stamp& stamp);
  void Acquire(int wave, Releases releases);
  void NotePoll(int wave) { waves_[wave].has_polled = true; }

  // It is the set of `causes` that come before the wave's next instruction.
  Releases past(int wave) const { return waves_[wave].past; }
  void AddToPast(int wave, Releases causes);
  // How often the instruction has given the wave an old value.
  int& misses(int wave, U64 instruction) { return polls_[wave].misses[instruction]; }
  // The wave has waited for these words, which may be locks that it will now take.
  std::unordered_set<U64>& awaited_locks(int wave) { return polls_[wave].awaited_locks; }

  bool has_polled(int wave) const { return waves_[wave].has_polled; }
  // This is quick, and covers only what the wave has read itself.
  bool HasRead(int wave, Releases releases) const { return polls_[wave].read.contains(releases); }
  bool HasAcquired(int wave, Releases release) const;
  // Another block's plain store needs a fence before the release.
  bool HappensBefore(const Stamp& earlier, bool is_plain_store, const Stamp& later) const;

 private:
  struct WaveOrder {
    Releases acquired = kNoReleases, past = kNoReleases;
    bool has_polled = false, has_unfenced_writes = false, follows_fence = false;
  };
  // A wave that spins reads the same flags many times.
  struct Polls {
    std::unordered_set<Releases> read, causes;
    std::unordered_map<U64, int> misses;
    std::unordered_set<U64> awaited_locks;
  };

  void AddFence(int wave);

  LaunchOrder& launch_;
  U64 block_;
  U64 barrier_ = 0;
  std::vector<WaveOrder> waves_;
  std::vector<Polls> polls_;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_HAPPENS_BEFORE_H_
