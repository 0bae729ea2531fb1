// Merges the statistics of a row's threads: within waves, then among waves, then among blocks. The
// order is fixed, so every launch gives the same bits.
#ifndef KERNELGATE_KERNELS_ROWS_MERGE_H_
#define KERNELGATE_KERNELS_ROWS_MERGE_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/seat.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::rows {

// A cluster's barrier that publishes shared memory alone. The full one first waits for a trip to
// global memory, which takes microseconds while other blocks are streaming.
KERNELGATE_DEVICE void SyncClusterShared() {
#if KERNELGATE_SM >= 90 && __CUDACC_VER_MAJOR__ >= 13
  asm volatile(
      "fence.release.sync_restrict::shared::cta.cluster;"
      "barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::
          : "memory");
#else
  device::ClusterSync();
#endif
}

// Each thread has statistics for kRows rows, and each of a block's rows has a slot in shared
// memory. All of a block's threads make every call that merges.
template <class Op, int kRows>
class Merger {
 public:
  using Statistics = typename Op::Statistics;

  KERNELGATE_DEVICE Merger(const Plan& plan, const Op& op, const Seat& seat, char* shared)
      : plan_(plan), op_(op), seat_(seat), of_row_(reinterpret_cast<Statistics*>(shared)) {}

  // Where the block's own statistics go for MergeCluster().
  KERNELGATE_DEVICE Statistics* of_block() const { return of_row_ + plan_.slots; }
  // The slots. A barrier must come between a merge and reading them.
  KERNELGATE_DEVICE Statistics* of_row() const { return of_row_; }
  // Free after that barrier.
  KERNELGATE_DEVICE Statistics* of_waves() const { return of_row_ + 2 * plan_.slots; }

  // The slot of this thread's row r.
  KERNELGATE_DEVICE int Slot(int r) const { return r * plan_.lines + seat_.line; }

  // Each of the first plan.slots threads is the clerk of one row. Clerks are in the order of their
  // rows, so what they load and store for them is contiguous.
  KERNELGATE_DEVICE int64_t ClerkRow() const { return seat_.group * plan_.slots + threadIdx.x; }
  KERNELGATE_DEVICE bool IsClerk() const {
    return static_cast<int>(threadIdx.x) < plan_.slots && ClerkRow() < plan_.rows * kRows;
  }
  KERNELGATE_DEVICE int ClerkSlot() const {
    return threadIdx.x % kRows * plan_.lines + threadIdx.x / kRows;
  }

  // Without plan.merge_bytes, gives every member the statistics of its whole team. With them, puts
  // those in the slots of `merged`.
  KERNELGATE_DEVICE void MergeTeam(Statistics (&mine)[kRows], Statistics* merged) const {
    const int stride = plan_.lines_first ? plan_.lines : 1;
    const int in_wave = min(plan_.team, max(device::kMinWaveSize >> Log2(stride), 1));
    // Given the caller's own array in two places, nvcc keeps it in local memory.
    Statistics copy[kRows];
#pragma unroll
    for (int r = 0; r < kRows; ++r) copy[r] = mine[r];
    device::ShuffleReduce(copy, in_wave, stride, Merge{op_});
#pragma unroll
    for (int r = 0; r < kRows; ++r) mine[r] = copy[r];
    if (plan_.merge_bytes == 0) return;

    if ((seat_.member & (in_wave - 1)) == 0) {
      Statistics* wave = of_waves() + (seat_.member >> Log2(in_wave)) * plan_.slots;
#pragma unroll
      for (int r = 0; r < kRows; ++r) wave[Slot(r)] = mine[r];
    }
    __syncthreads();
    Gather<1>(plan_.team >> Log2(in_wave), merged,
              [&](int wave) { return of_waves() + wave * plan_.slots; });
  }

  // The kernel must call device::ClusterWait() before it returns.
  KERNELGATE_DEVICE void MergeCluster() const {
    SyncClusterShared();
    Gather<4>(plan_.parts, of_row_,
              [&](int part) { return device::MapSharedRank(of_block(), part); });
    device::ClusterArriveRelaxed();
  }

 private:
  struct Merge {
    const Op& op;
    KERNELGATE_DEVICE Statistics operator()(const Statistics& a, const Statistics& b) const {
      return op.Merge(a, b);
    }
  };

  // Sets merged[slot] from source(0)[slot] to source(count - 1)[slot], with several lanes to a
  // slot. Each lane loads kBatch at a time.
  template <int kBatch, class Source>
  KERNELGATE_DEVICE void Gather(int count, Statistics* merged, Source source) const {
    const int thread = threadIdx.x;
    const int spare = kThreads >> Log2(plan_.slots);
    const int lanes = min(min(spare, device::kMinWaveSize), 1 << (31 - __clz(count)));
    if ((thread & -device::kMaxWaveSize) >= plan_.slots * lanes) return;
    const int slot = thread >> Log2(lanes);
    const int lane = thread & (lanes - 1);
    Statistics sum[1] = {Op::Empty()};
    if (slot < plan_.slots) {
#pragma unroll 1
      for (int first = lane; first < count; first += kBatch * lanes) {
        Statistics batch[kBatch];
#pragma unroll
        for (int i = 0; i < kBatch; ++i) {
          batch[i] = Op::Empty();
          if (first + i * lanes < count) batch[i] = source(first + i * lanes)[slot];
        }
#pragma unroll
        for (int i = 0; i < kBatch; ++i) sum[0] = op_.Merge(sum[0], batch[i]);
      }
    }
    device::ShuffleReduce(sum, lanes, 1, Merge{op_});
    if (slot < plan_.slots && lane == 0) merged[slot] = sum[0];
  }

  const Plan& plan_;
  const Op& op_;
  const Seat& seat_;
  Statistics* of_row_;
};

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_MERGE_H_
