// A loop may poll several addresses, or hold a barrier, so its polls are found as Brent's algorithm
// finds a cycle: one poll is watched for a while, and each later one for twice as long.

#include "kernelgate/runtime/emu/spin.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/clock.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu::internal {
namespace {

// A loop that also loads other data is more likely at work, as one that calls atomicMax is. To take
// it for a spin would do no harm, but would be slow.
constexpr uint64_t kIdlePolls = 256;
constexpr uint64_t kBusyPolls = 1 << 16;

struct Poll {
  uintptr_t address = 0;
  uint64_t value = 0;
  int rank = 0;

  bool operator==(const Poll&) const = default;
};

struct {
  Poll watched;
  uint64_t patience = 1;
  uint64_t misses = 0;
  uint64_t repeats = 0;
  uint64_t idle_repeats = 0;
  uint64_t polled_bytes = 0;
  uint64_t other_bytes = 0;
} polls;

constexpr int kInterleavedBlocks = 16;
// By thread, the blocks in which it has yielded: how many, and when the last began.
struct {
  int blocks;
  uint64_t last_block;
} yields[kMaxBlockThreads];

}  // namespace

void ForgetYields() {
  if (order == Schedule::kShuffled) std::memset(yields, 0, sizeof(yields));
}

bool YieldOnce() {
  auto& own = yields[current_thread->rank];
  if (order != Schedule::kShuffled || own.blocks == kInterleavedBlocks ||
      own.last_block >= block_clock.begin)
    return false;
  own = {own.blocks + 1, block_clock.begin};
  Yield();
  return true;
}

void ForgetPolls() { polls = {}; }

bool YieldIfSpinning(Span polled, Space space) {
  Poll poll = {polled.begin, 0, current_thread->rank};
  std::memcpy(&poll.value, polled.data(), std::min(polled.bytes, sizeof(poll.value)));
  const uint64_t other_bytes = counts.global_bytes_read - polls.polled_bytes;
  if (space == Space::kGlobal) polls.polled_bytes += polled.bytes;
  if (poll != polls.watched) {
    if (++polls.misses < polls.patience) return false;
    polls.watched = poll;
    polls.patience *= 2;
    polls.misses = polls.repeats = polls.idle_repeats = 0;
    return false;
  }
  polls.misses = 0;
  // A yield splits a wave's requests, and volatile shared memory is often no flag at all.
  const bool may_be_idle = space != Space::kShared || !counts_requests;
  polls.idle_repeats += std::exchange(polls.other_bytes, other_bytes) == other_bytes && may_be_idle;
  if (++polls.repeats < kBusyPolls && polls.idle_repeats < kIdlePolls) return false;
  ForgetPolls();
  Yield();
  return true;
}

}  // namespace kernelgate::emu::internal
