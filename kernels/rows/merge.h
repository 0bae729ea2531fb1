// Merges the statistics of a row's threads: within waves, then among waves, then among blocks. The
// order is fixed, so every launch gives the same bits.

#ifndef KERNELGATE_KERNELS_ROWS_MERGE_H_
#define KERNELGATE_KERNELS_ROWS_MERGE_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::rows {

// Division by a power of two that is not known until the kernel runs.
KERNELGATE_DEVICE int Log2(int power_of_two) { return __ffs(power_of_two) - 1; }

// A thread's place in its block.
struct Seat {
  int line;
  int member;

  KERNELGATE_DEVICE explicit Seat(const Plan& plan) {
    const int thread = threadIdx.x;
    line = plan.lines_first ? thread & (plan.lines - 1) : thread >> Log2(plan.team);
    member = plan.lines_first ? thread >> Log2(plan.lines) : thread & (plan.team - 1);
  }
};

// Each thread has statistics for kRows rows. All of a block's threads make every call.
template <class Op, int kRows>
class Merger {
 public:
  using Statistics = typename Op::Statistics;

  KERNELGATE_DEVICE Merger(const Plan& plan, const Op& op, Seat seat, char* shared)
      : plan_(plan),
        op_(op),
        seat_(seat),
        of_row_(reinterpret_cast<Statistics*>(shared)),
        of_block_(of_row_ + plan.slots),
        of_wave_(of_block_ + plan.slots) {}

  // Gives every member the statistics of its whole team, and of its cluster if it has one.
  KERNELGATE_DEVICE void MergeTeam(Statistics (&mine)[kRows]) const {
    const int stride = plan_.lines_first ? plan_.lines : 1;
    const int in_wave = min(plan_.team, max(device::kSmallestWave >> Log2(stride), 1));
    device::MergeLanes(mine, in_wave, stride, Merge{op_});
    if (plan_.merge_bytes == 0) return;

    if ((seat_.member & (in_wave - 1)) == 0) {
      Statistics* wave = of_wave_ + (seat_.member >> Log2(in_wave)) * plan_.slots;
#pragma unroll
      for (int r = 0; r < kRows; ++r) wave[Slot(r)] = mine[r];
    }
    __syncthreads();
    const bool clustered = plan_.exchange == Exchange::kCluster;
    Gather(plan_.team >> Log2(in_wave), clustered ? of_block_ : of_row_,
           [&](int wave) { return of_wave_ + wave * plan_.slots; });
    if (clustered) {
      device::SyncCluster();
      Gather(plan_.parts, of_row_, [&](int part) { return device::InBlock(of_block_, part); });
    }
    Share(mine);
    if (clustered) device::ReleasePeers();
  }

  // `parts` has plan.slots statistics for each part of the block's rows.
  KERNELGATE_DEVICE void SavePart(const Statistics (&mine)[kRows], Statistics* parts,
                                  int part) const {
    if (seat_.member != 0) return;
#pragma unroll
    for (int r = 0; r < kRows; ++r) parts[part * plan_.slots + Slot(r)] = mine[r];
  }

  KERNELGATE_DEVICE void MergeParts(Statistics (&mine)[kRows], const Statistics* parts) const {
    Gather(plan_.parts, of_row_, [&](int part) { return parts + part * plan_.slots; });
    Share(mine);
  }

 private:
  struct Merge {
    const Op& op;
    KERNELGATE_DEVICE Statistics operator()(const Statistics& a, const Statistics& b) const {
      return op.Merge(a, b);
    }
  };

  KERNELGATE_DEVICE int Slot(int r) const { return r * plan_.lines + seat_.line; }

  // Sets merged[slot] from source(0)[slot] to source(count - 1)[slot], with several lanes to a
  // slot.
  template <class Source>
  KERNELGATE_DEVICE void Gather(int count, Statistics* merged, Source source) const {
    const int thread = threadIdx.x;
    const int spare = kThreads >> Log2(plan_.slots);
    const int lanes = min(min(spare, device::kSmallestWave), 1 << (31 - __clz(count)));
    if ((thread & -device::kLargestWave) >= plan_.slots * lanes) return;
    const int slot = thread >> Log2(lanes);
    const int lane = thread & (lanes - 1);
    Statistics sum[1] = {Op::Empty()};
    if (slot < plan_.slots) {
      sum[0] = source(lane)[slot];
#pragma unroll 4
      for (int i = lane + lanes; i < count; i += lanes) sum[0] = op_.Merge(sum[0], source(i)[slot]);
    }
    device::MergeLanes(sum, lanes, 1, Merge{op_});
    if (slot < plan_.slots && lane == 0) merged[slot] = sum[0];
  }

  KERNELGATE_DEVICE void Share(Statistics (&mine)[kRows]) const {
    __syncthreads();
#pragma unroll
    for (int r = 0; r < kRows; ++r) mine[r] = of_row_[Slot(r)];
  }

  const Plan& plan_;
  const Op& op_;
  Seat seat_;
  Statistics* of_row_;
  Statistics* of_block_;
  Statistics* of_wave_;
};

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_MERGE_H_
