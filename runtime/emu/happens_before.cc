#include "kernelgate/runtime/emu/happens_before.h"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>
#include <vector>

#include "hip/emu/atomics.h"
#include "kernelgate/runtime/emu/state.h"
#include "kernelgate/runtime/emu/stream_flags.h"
#include "kernelgate/runtime/emu/streams.h"

namespace kernelgate::emu::internal {
namespace {

using analysis::kNoReleases;
using analysis::View;

struct Synchronization {
  struct Acquired {
    uint64_t time;
    Releases node;
  };
  struct Wave {
    Releases view = kNoReleases;
    // These have not yet passed to the other lanes through a wave operation.
    std::vector<Acquired> unshared;
  };

  analysis::ReleaseLog<Moment> log;

  Releases view = kNoReleases;
  uint64_t view_barrier = 0;
  // These have not yet passed to the other waves through a barrier.
  std::vector<Acquired> unshared;
  std::map<int, Wave> waves;
  std::map<int, Releases> threads;
};

struct Turn {
  uint64_t begin;
  // The time at which the block began, which no other shares.
  uint64_t block;
  uint3 index;
};

// A later launch may acquire an earlier one's releases, so this lasts until the host has waited.
struct LaunchOrder {
  // One with no block stands for launches that had no releases.
  std::vector<Turn> turns = {Turn()};
  size_t earlier_turns = 1;
  size_t earlier_blocks = 0;
  // Only blocks that have fenced or acquired are here.
  std::unordered_map<uint64_t, Synchronization> blocks;
  analysis::ReleaseGraph graph;
  std::unordered_map<uintptr_t, Releases> released_at;
};

// Never destroyed: static objects may launch late.
LaunchOrder& Launched() {
  static auto& launched = *new LaunchOrder;
  return launched;
}

Synchronization* SynchronizationOf(uint64_t block) {
  const auto found = Launched().blocks.find(block);
  return found == Launched().blocks.end() ? nullptr : &found->second;
}

const Turn& TurnAt(uint64_t time) {
  const std::vector<Turn>& turns = Launched().turns;
  if (time >= turns.back().begin) return turns.back();
  return std::ranges::upper_bound(turns, time, {}, &Turn::begin)[-1];
}

// Null for an access of an earlier launch.
const Turn* TurnOf(const Stamp& stamp) {
  return stamp.time < grid_clock.begin ? nullptr : &TurnAt(stamp.time);
}

void ShareUpTo(uint64_t time, std::vector<Synchronization::Acquired>& unshared, Releases& view) {
  auto each = unshared.begin();
  for (; each != unshared.end() && each->time < time; ++each) view = Union(view, each->node);
  unshared.erase(unshared.begin(), each);
}

View ViewOf(Synchronization& block, const Stamp& stamp) {
  if (std::exchange(block.view_barrier, block_clock.barrier) != block_clock.barrier) {
    ShareUpTo(block_clock.barrier, block.unshared, block.view);
    block.waves.clear();
    block.threads.clear();
  }
  Synchronization::Wave& wave = block.waves[stamp.wave];
  ShareUpTo(block_clock.wave_operation, wave.unshared, wave.view);
  const auto own = block.threads.find(stamp.rank);
  return {block.view, wave.view, own == block.threads.end() ? kNoReleases : own->second};
}

bool IsAcquired(uint64_t block, const Stamp& earlier, const Stamp& later) {
  Synchronization* theirs = SynchronizationOf(block);
  Synchronization* ours = SynchronizationOf(block_clock.begin);
  return theirs != nullptr && ours != nullptr &&
         theirs->log.IsAcquired(earlier, /*needs_fence=*/true, ViewOf(*ours, later),
                                Launched().graph);
}

}  // namespace

Releases Union(Releases a, Releases b) { return Launched().graph.Union(a, b); }

void BeginLaunchOrder() {
  LaunchOrder& order = Launched();
  // A stream may run for long with no wait on the host. Only another stream could want its flags.
  constexpr size_t kMaxEarlierBlocks = 1 << 14;
  if (!has_concurrent_work && order.blocks.size() > kMaxEarlierBlocks) ForgetLaunchOrder();
  if (order.blocks.size() == order.earlier_blocks) order.turns.resize(order.earlier_turns);
  if (order.turns.back().block != 0) order.turns.push_back({now, 0, {}});
  order.earlier_turns = order.turns.size();
  order.earlier_blocks = order.blocks.size();
  grid_clock = {now, now};
  BeginPolls();
}

void ForgetLaunchOrder() {
  Launched() = {};
  ForgetFlags();
}

void BeginTurn(uint3 block) {
  if (checks_races) Launched().turns.push_back({++now, block_clock.begin, block});
}

bool HappensBefore(const Stamp& earlier, const Stamp& later) {
  if (earlier.time < ordered_before) return true;
  const Turn* turn = TurnOf(earlier);
  if (turn == nullptr) {
    if (ConcurrentWorkAt(earlier.time) == nullptr) return true;
    const uint64_t block = TurnAt(earlier.time).block;
    return IsAcquired(block, earlier, later) && LocksAllowOrder(block, earlier);
  }
  if (grid_clock.IsBeforeBarrier(earlier.time)) return true;
  if (turn->block == block_clock.begin && AreOrderedInBlock(earlier, later)) return true;
  return IsAcquired(turn->block, earlier, later);
}

std::optional<uint3> BlockOf(const Stamp& stamp) {
  const Turn* turn = TurnOf(stamp);
  return turn == nullptr ? std::nullopt : std::optional(turn->index);
}

bool IsOfRunningBlock(const Stamp& stamp) {
  const Turn* turn = TurnOf(stamp);
  return turn != nullptr && turn->block == block_clock.begin;
}

bool IsFenced(const Stamp& stamp) {
  const Turn* turn = TurnOf(stamp);
  const Synchronization* block = turn == nullptr ? nullptr : SynchronizationOf(turn->block);
  return block != nullptr && block->log.HasFenceAfter(stamp);
}

bool FollowsAFence(const Stamp& stamp) {
  const Turn* turn = TurnOf(stamp);
  const Synchronization* block = turn == nullptr ? nullptr : SynchronizationOf(turn->block);
  return block != nullptr && block->log.HasFenceBefore(stamp);
}

Releases ReleasedAt(uintptr_t address) {
  const auto released = Launched().released_at.find(address);
  return released == Launched().released_at.end() ? kNoReleases : released->second;
}

void Acquire(Releases node, const Stamp& stamp) {
  if (node == kNoReleases) return;
  Synchronization& block = Launched().blocks[block_clock.begin];
  const Releases own = ViewOf(block, stamp)[2];
  const Releases both = Union(own, node);
  if (both == own) return;
  block.threads[stamp.rank] = both;
  block.waves[stamp.wave].unshared.push_back({stamp.time, node});
  block.unshared.push_back({stamp.time, node});
}

// A block with no fence publishes nothing of its own, but passes on what it has acquired.
void Release(uintptr_t address, const Stamp& stamp) {
  Synchronization* block = SynchronizationOf(block_clock.begin);
  if (block == nullptr) {
    Launched().released_at.erase(address);
    return;
  }
  last_release_or_yield = now++;
  const View view = ViewOf(*block, stamp);
  const Releases node = Launched().graph.NewNode(Union(view[0], view[1]), view[2]);
  block->log.AddRelease(Moment::Of(stamp), node);
  Launched().released_at[address] = node;
}

void ShareAcquired(int wave, uint64_t lanes) {
  Synchronization* block = SynchronizationOf(block_clock.begin);
  if (block == nullptr) return;
  const auto rank_of_lowest = [wave](uint64_t set) {
    return wave * warpSize + std::countr_zero(set);
  };
  Stamp stamp = {};
  stamp.wave = wave;
  Releases all = kNoReleases;
  for (uint64_t rest = lanes; rest != 0; rest &= rest - 1) {
    stamp.rank = rank_of_lowest(rest);
    all = Union(all, ViewOf(*block, stamp)[2]);
  }
  for (; all != kNoReleases && lanes != 0; lanes &= lanes - 1)
    block->threads[rank_of_lowest(lanes)] = all;
}

void Fence(bool beyond_block) {
  if (!in_kernel) return;
  const OutsideKernel outside;
  const Stamp stamp = StampNow(Access::kRead, nullptr);
  block_clock.fence[stamp.wave] = ++now;
  if (!beyond_block || !checks_races) return;
  Launched().blocks[block_clock.begin].log.AddFence(Moment::Of(stamp));
  unused_fences[stamp.rank] = now;
}

}  // namespace kernelgate::emu::internal
