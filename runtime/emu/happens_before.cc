#include "kernelgate/runtime/emu/happens_before.h"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>
#include <vector>

#include "hip/emu/atomics.h"
#include "kernelgate/runtime/emu/state.h"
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

struct LaunchOrder {
  std::vector<Turn> turns;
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

const Turn* TurnOf(const Stamp& stamp) {
  const std::vector<Turn>& turns = Launched().turns;
  if (stamp.time >= turns.back().begin) return &turns.back();
  const auto after = std::ranges::upper_bound(turns, uint64_t{stamp.time}, {}, &Turn::begin);
  return after == turns.begin() ? nullptr : &after[-1];
}

Releases Union(Releases a, Releases b) { return Launched().graph.Union(a, b); }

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

void BeginLaunchOrder() {
  Launched() = {};
  grid_clock = {now, now};
}

void BeginTurn(uint3 block) {
  if (checks_races) Launched().turns.push_back({++now, block_clock.begin, block});
}

bool HappensBefore(const Stamp& earlier, const Stamp& later) {
  if (earlier.time < ordered_before) return true;
  const Turn* turn = TurnOf(earlier);
  if (turn == nullptr) return ConcurrentWorkAt(earlier.time) == nullptr;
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
