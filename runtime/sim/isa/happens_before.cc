#include "kernelgate/runtime/sim/isa/happens_before.h"

#include <algorithm>
#include <utility>

namespace kernelgate::sim {

BlockOrder::BlockOrder(LaunchOrder& launch, size_t waves)
    : launch_(launch), block_(launch.logs.size()), waves_(waves), read_(waves) {
  launch.logs.emplace_back();
}

void BlockOrder::PassBarrier() {
  WaveOrder all;
  for (const WaveOrder& wave : waves_) {
    all.acquired = launch_.graph.Union(all.acquired, wave.acquired);
    all.has_polled |= wave.has_polled;
    all.has_unfenced_writes |= wave.has_unfenced_writes;
  }
  for (WaveOrder& wave : waves_) {
    wave = {all.acquired, all.has_polled, /*has_unfenced_writes=*/false, wave.follows_fence};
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
  // A wave that spins reads the same flags many times.
  if (releases == kNoReleases || !read_[wave].insert(releases).second) return;
  waves_[wave].acquired = launch_.graph.Union(waves_[wave].acquired, releases);
}

bool BlockOrder::HasAcquired(int wave, Releases release) const {
  return release != kNoReleases && launch_.graph.Holds({waves_[wave].acquired}, release);
}

bool BlockOrder::HappensBefore(const Stamp& earlier, bool is_plain_store,
                               const Stamp& later) const {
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
