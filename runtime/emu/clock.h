// Logical time. Threads run one after another, so one counter orders all that the device does.

#ifndef KERNELGATE_RUNTIME_EMU_CLOCK_H_
#define KERNELGATE_RUNTIME_EMU_CLOCK_H_

#include <cstdint>
#include <memory>

#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/lane_order.h"
#include "kernelgate/runtime/emu/machine.h"
#include "kernelgate/runtime/emu/memory.h"
#include "kernelgate/runtime/emu/site.h"

namespace kernelgate::emu::internal {

inline constexpr int kMaxWaves = kMaxBlockThreads / 32;

// It ticks at each event that orders accesses.
inline uint64_t now = 1;

// When the running block began, and when it last had each kind of event.
struct BlockClock {
  uint64_t begin = 1;
  // When it began, or last went on from a barrier of the grid.
  uint64_t grid_phase = 1;
  uint64_t barrier = 1;
  uint64_t wave_operation = 1;
  uint64_t masked_operation = 1;
  uint64_t fence[kMaxWaves] = {};
  uint64_t atomic[kMaxWaves] = {};
};
inline BlockClock block_clock;

// When the running launch began, and when all its blocks last met.
struct GridClock {
  uint64_t begin = 1;
  uint64_t barrier = 1;

  bool IsBeforeBarrier(uint64_t time) const { return time - begin < barrier - begin; }
};
inline GridClock grid_clock;

// A thread runs until it waits, and then stays in step with its wave or its block. So whatever
// follows one thread's read also follows the later reads that nothing orders after it, unless one
// of these has come between: a release or a spin, or a call for only some of a wave's lanes.
inline uint64_t last_release_or_yield = 0;
inline uint64_t last_masked_call = 0;

inline void NoteGridBarrier() { grid_clock.barrier = ++now; }
inline void NoteBarrier() { block_clock.barrier = ++now; }
inline void NoteWaveOperation() { block_clock.wave_operation = ++now; }
// The running thread has made an atomic access or a volatile read.
inline void NoteAtomic() { block_clock.atomic[current_thread->wave] = now; }
// It has made an atomic or volatile access, which releases to its block if its wave has had a
// fence.
inline void NotePossibleRelease() {
  if (block_clock.fence[current_thread->wave] > block_clock.begin) last_release_or_yield = now++;
}

// Who made an access, when and where in the source. With a time of 0, it stands for no access.
struct Stamp {
  uint64_t time : 44;
  uint64_t rank : 10;
  uint64_t wave : 5;
  uint64_t access : 2;
  uint64_t is_volatile : 1;
  // A thread's first write after a fence may be a flag.
  uint64_t follows_fence : 1;
  // In shared memory, this says of a word's write that its bytes have histories of their own, and
  // of a read that earlier ones are kept too.
  uint64_t split : 1;
  Caller caller;

  bool Is(Access kind) const { return access == static_cast<uint64_t>(kind); }
  // PTX's word for the accesses that may race with each other.
  bool IsStrong() const { return is_volatile || Is(Access::kAtomic); }
  const char* Noun() const { return analysis::Noun(static_cast<Access>(access)); }
};

[[gnu::always_inline]] inline Stamp StampNow(Access access, Caller caller,
                                             bool is_volatile = false) {
  return {now,
          static_cast<uint64_t>(current_thread->rank),
          static_cast<uint64_t>(current_thread->wave),
          static_cast<uint64_t>(access),
          is_volatile,
          false,
          false,
          caller};
}

// Both accesses are the running block's, and `later` is being made.
[[gnu::always_inline]] inline bool AreOrderedInBlock(const Stamp& earlier, const Stamp& later) {
  if (earlier.time < block_clock.barrier || earlier.rank == later.rank) return true;
  if (earlier.wave == later.wave) {
    if (earlier.time < block_clock.wave_operation) return true;
    if (earlier.time < block_clock.masked_operation &&
        IsOrderedByMask(earlier.rank, earlier.time, later.rank)) {
      return true;
    }
  }
  // A fence has published it, and an atomic has taken it up.
  const uint64_t fence = block_clock.fence[earlier.wave];
  return earlier.time < fence && fence <= block_clock.atomic[later.wave];
}

// Whether a write that races with `later` must race with `earlier` too. Both are reads of the
// running launch, in no order.
[[gnu::always_inline]] inline bool StandsFor(const Stamp& earlier, const Stamp& later) {
  return earlier.time > last_release_or_yield &&
         (earlier.time > last_masked_call || earlier.wave != later.wave);
}

// A point in a thread's run, with what its block had been through by then.
struct Moment {
  Stamp stamp;
  uint64_t barrier;
  uint64_t wave_operation;
  std::shared_ptr<const LaneClock> lanes;

  static Moment Of(const Stamp& stamp) {
    return {stamp, block_clock.barrier, block_clock.wave_operation, LaneClockOf(stamp.rank)};
  }
  // `earlier` is of the same block.
  bool Follows(const Stamp& earlier) const {
    if (earlier.time < barrier || (earlier.rank == stamp.rank && earlier.time <= stamp.time)) {
      return true;
    }
    return earlier.wave == stamp.wave &&
           (earlier.time < wave_operation || (lanes && lanes->Follows(earlier.rank, earlier.time)));
  }
};

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_CLOCK_H_
