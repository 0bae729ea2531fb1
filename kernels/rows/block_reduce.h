// Reduces the statistics of a row's threads: within a wave by shuffles, across waves through shared
// memory, and across a cluster through distributed shared memory. The order is fixed, so every
// launch gives the same bits.
#ifndef KERNELGATE_KERNELS_ROWS_BLOCK_REDUCE_H_
#define KERNELGATE_KERNELS_ROWS_BLOCK_REDUCE_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/thread_coord.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::rows {

// This cluster barrier orders accesses to shared memory only. The full one also waits for global
// memory, which takes microseconds while other blocks stream.
KERNELGATE_DEVICE void ClusterSyncShared() {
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
class BlockReduce {
 public:
  using Statistics = typename Op::Statistics;

  KERNELGATE_DEVICE BlockReduce(const Plan& plan, const Op& op, const ThreadCoord& coord,
                                char* shared)
      : plan_(plan), op_(op), coord_(coord), row_slots_(reinterpret_cast<Statistics*>(shared)) {}

  // These slots hold the block's own statistics, which ReduceCluster() reads from every block.
  KERNELGATE_DEVICE Statistics* block_slots() const { return row_slots_ + plan_.slots; }
  // These slots hold the result. A barrier must come between a reduction and reading them.
  KERNELGATE_DEVICE Statistics* row_slots() const { return row_slots_; }
  // These slots hold each wave's statistics, and are free for other uses after that barrier.
  KERNELGATE_DEVICE Statistics* wave_slots() const { return row_slots_ + 2 * plan_.slots; }

  // Returns the slot of the thread's row r.
  KERNELGATE_DEVICE int Slot(int r) const { return r * plan_.rows_per_block + coord_.row_in_block; }

  // Each of the first plan.slots threads owns one row, which it finalizes or saves. Owners are in
  // the order of their rows, so their accesses coalesce.
  KERNELGATE_DEVICE int64_t OwnedRow() const {
    return coord_.row_group * plan_.slots + threadIdx.x;
  }
  KERNELGATE_DEVICE bool OwnsRow() const {
    return static_cast<int>(threadIdx.x) < plan_.slots && OwnedRow() < plan_.rows * kRows;
  }
  KERNELGATE_DEVICE int OwnedSlot() const {
    return threadIdx.x % kRows * plan_.rows_per_block + threadIdx.x / kRows;
  }

  // Reduces over the block's threads of each row. The result goes to the slots of `merged`, or to
  // every thread's `mine` if the plan has no reduce_bytes.
  KERNELGATE_DEVICE void ReduceThreads(Statistics (&mine)[kRows], Statistics* merged) const {
    const int stride = plan_.rows_fastest ? plan_.rows_per_block : 1;
    const int in_wave = min(plan_.threads_per_row, max(device::kMinWaveSize >> Log2(stride), 1));
    // Given the caller's own array in two places, nvcc keeps it in local memory.
    Statistics copy[kRows];
#pragma unroll
    for (int r = 0; r < kRows; ++r) copy[r] = mine[r];
    device::ShuffleReduce(copy, in_wave, stride, Merge{op_});
#pragma unroll
    for (int r = 0; r < kRows; ++r) mine[r] = copy[r];
    if (plan_.reduce_bytes == 0) return;

    if ((coord_.lane & (in_wave - 1)) == 0) {
      Statistics* wave = wave_slots() + (coord_.lane >> Log2(in_wave)) * plan_.slots;
#pragma unroll
      for (int r = 0; r < kRows; ++r) wave[Slot(r)] = mine[r];
    }
    __syncthreads();
    ReduceSources<1>(plan_.threads_per_row >> Log2(in_wave), merged,
                     [&](int wave) { return wave_slots() + wave * plan_.slots; });
  }

  // The kernel must call device::ClusterWait() before it returns.
  KERNELGATE_DEVICE void ReduceCluster() const {
    ClusterSyncShared();
    ReduceSources<4>(plan_.splits, row_slots_,
                     [&](int split) { return device::MapSharedRank(block_slots(), split); });
    device::ClusterArriveRelaxed();
  }

 private:
  struct Merge {
    const Op& op;
    KERNELGATE_DEVICE Statistics operator()(const Statistics& a, const Statistics& b) const {
      return op.Merge(a, b);
    }
  };

  // Reduces source(0)[slot] to source(count - 1)[slot] into merged[slot]. Several lanes share a
  // slot, and each loads kBatch values at a time.
  template <int kBatch, class Source>
  KERNELGATE_DEVICE void ReduceSources(int count, Statistics* merged, Source source) const {
    const int thread = threadIdx.x;
    const int spare = kThreads >> Log2(plan_.slots);
    const int lanes = min(min(spare, device::kMinWaveSize), 1 << (31 - __clz(count)));
    if ((thread & -device::kMaxWaveSize) >= plan_.slots * lanes) return;
    const int slot = thread >> Log2(lanes);
    const int lane = thread & (lanes - 1);
    Statistics sum[1] = {Op::Identity()};
    if (slot < plan_.slots) {
#pragma unroll 1
      for (int first = lane; first < count; first += kBatch * lanes) {
        Statistics batch[kBatch];
#pragma unroll
        for (int i = 0; i < kBatch; ++i) {
          batch[i] = Op::Identity();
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
  const ThreadCoord& coord_;
  Statistics* row_slots_;
};

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_BLOCK_REDUCE_H_
