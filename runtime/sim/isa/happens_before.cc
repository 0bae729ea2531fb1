#include "kernelgate/runtime/sim/isa/happens_before.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace kernelgate::sim {

void LaunchOrder::BeginLaunch(const Ancestry& ancestry, decltype(Launch::describe) describe) {
  running = ancestry;
  sections.BeginLaunch();
  grid_barrier = kNoReleases;
  Releases before = kNoReleases;
  std::unordered_set<size_t> chains;
  for (const Launch& earlier : launches | std::views::reverse) {
    if (earlier.number != running.number && running.Follows(earlier.chain, earlier.number) &&
        chains.insert(earlier.chain).second)
      before = causes.Union(before, earlier.past);
  }
  launches.push_back(
      {logs.size(), running.chain, running.number, std::move(describe), before, before});
}

const LaunchOrder::Launch& LaunchOrder::LaunchOf(U64 block) const {
  return std::ranges::upper_bound(launches, block, {}, &Launch::first_block)[-1];
}

bool LaunchOrder::IsConcurrent(U64 block) const {
  if (block >= launches.back().first_block) return false;
  const Launch& launch = LaunchOf(block);
  return !running.Follows(launch.chain, launch.number);
}

BlockOrder::BlockOrder(LaunchOrder& launch, size_t waves)
    : launch_(launch),
      block_(launch.logs.size()),
      waves_(waves, {.past = launch.launches.back().before}),
      polls_(waves) {
  launch.logs.emplace_back();
}

void BlockOrder::PassBarrier() {
  WaveOrder all;
  for (const WaveOrder& wave : waves_) {
    all.acquired = launch_.graph.Union(all.acquired, wave.acquired);
    all.past = launch_.causes.Union(all.past, wave.past);
    all.has_polled |= wave.has_polled;
    all.has_unfenced_writes |= wave.has_unfenced_writes;
  }
  for (WaveOrder& wave : waves_) {
    wave = {all.acquired, all.past, all.has_polled, /*has_unfenced_writes=*/false,
            wave.follows_fence};
  }
  barrier_ = ++launch_.now;
  // The compiler drops the wait of a wave with no stores of its own, so its fence may not show.
  if (launch_.hides_releases && all.has_unfenced_writes) {
    AddFence(0);
    barrier_ = ++launch_.now;
  }
}

void BlockOrder::Wait(int wave) {
  if (launch_.hides_releases && waves_[wave].has_unfenced_writes) AddFence(wave);
}

void BlockOrder::Fence(int wave, bool writes_back) {
  waves_[wave].follows_fence = true;
  if (writes_back) AddFence(wave);
}

void BlockOrder::ReachGridBarrier(int wave) {
  launch_.grid_barrier = launch_.graph.Union(launch_.grid_barrier, Release(StampNow(wave)));
  launch_.causes.ShareWithAll(waves_[wave].past);
}

bool BlockOrder::NoteWrite(int wave, bool is_plain) {
  waves_[wave].has_unfenced_writes |= is_plain;
  return std::exchange(waves_[wave].follows_fence, false);
}

Releases BlockOrder::Release(const Stamp& stamp) {
  const Releases release = launch_.graph.NewNode(waves_[stamp.wave].acquired);
  launch_.logs[block_].AddRelease({stamp, barrier_}, release);
  return release;
}

void BlockOrder::Acquire(int wave, Releases releases) {
  if (releases == kNoReleases || !polls_[wave].read.insert(releases).second) return;
  waves_[wave].acquired = launch_.graph.Union(waves_[wave].acquired, releases);
}

void BlockOrder::AddToPast(int wave, Releases causes) {
  if (causes == kNoReleases || !polls_[wave].causes.insert(causes).second) return;
  for (Releases* past : {&waves_[wave].past, &launch_.launches.back().past})
    *past = launch_.causes.Union(*past, causes);
}

bool BlockOrder::HasAcquired(int wave, Releases release) const {
  return release != kNoReleases && launch_.graph.Holds({waves_[wave].acquired}, release);
}

bool BlockOrder::HappensBefore(const Stamp& earlier, bool is_plain_store,
                               const Stamp& later) const {
  if (earlier.block < launch_.launches.back().first_block) {
    if (!launch_.IsConcurrent(earlier.block)) return true;
    if (!launch_.sections.AllowOrder(block_, earlier.block, earlier.time)) return false;
  }
  const bool is_own = earlier.block == block_;
  return (is_own && Moment{later, barrier_}.Follows(earlier)) ||
         launch_.logs[earlier.block].IsAcquired(earlier, is_plain_store && !is_own,
                                                {waves_[later.wave].acquired}, launch_.graph);
}

void BlockOrder::AddFence(int wave) {
  waves_[wave].has_unfenced_writes = false;
  launch_.logs[block_].AddFence({StampNow(wave), barrier_});
}

}  // namespace kernelgate::sim
