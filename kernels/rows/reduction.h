// The kernels for ops that reduce each row to a few numbers. An Op has
//
//   Element, Statistics, Context        the types
//   kInputs                             2 to read dy beside x
//   kAlong                              false if packets are never along a row
//   LoadContext(row, index)             what else the samples of the packet that starts there need
//   Empty()                             the statistics of no samples
//   Add(statistics, sample, context, index)   takes in a later sample of the row
//   Merge(a, b)                         those of two sets together, which may be interleaved
//   Unfold(statistics, fold, copy)      with each index i replaced by i * fold + copy
//   Save(row, statistics)               called once for each row
#ifndef KERNELGATE_KERNELS_ROWS_REDUCTION_H_
#define KERNELGATE_KERNELS_ROWS_REDUCTION_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/rows/follow.h"
#include "kernelgate/kernels/rows/merge.h"
#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/kernels/rows/reduction_plan.h"
#include "kernelgate/kernels/rows/seat.h"
#include "kernelgate/kernels/rows/values.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::rows {

// Merges the threads' statistics, and calls `save` once with those of each of the block's rows.
template <class Op, int kRows, class Save>
KERNELGATE_DEVICE void MergeAndSave(const Plan& plan, const Op& op, const Seat& seat,
                                    typename Op::Statistics (&mine)[kRows], Save save) {
  const Merger<Op, kRows> merger(plan, op, seat, device::DynamicShared());
  const bool clustered = plan.exchange == Exchange::kCluster;
  merger.MergeTeam(mine, clustered ? merger.of_block() : merger.of_row());
  if (plan.merge_bytes == 0) {
    if (seat.member != 0 || seat.row >= plan.rows) return;
#pragma unroll
    for (int r = 0; r < kRows; ++r) save(seat.row * kRows + r, mine[r]);
    return;
  }
  if (clustered) merger.MergeCluster();
  __syncthreads();
  if (merger.IsClerk() && (!clustered || seat.part == 0)) {
    save(merger.ClerkRow(), merger.of_row()[merger.ClerkSlot()]);
  }
  if (clustered) device::AwaitPeers();
}

// One thread's walk over its share of a row. Each element is used once, so it needs no window: one
// batch is loaded into registers while the one before is added up.
template <class Op, Packing kPacking>
class Reader {
 public:
  using T = typename Op::Element;
  using Statistics = typename Op::Statistics;
  static constexpr int kRows = kRowsOf<T, kPacking>;

  KERNELGATE_DEVICE Reader(const Plan& plan, const Op& op, const Buffers<T>& buffers,
                           const Seat& seat)
      : plan_(plan),
        op_(op),
        buffers_(buffers),
        row_(seat.row),
        share_(seat.ShareOf(plan, seat.part)),
        start_(Locate(plan.kept, seat.row).x),
        offset_(start_ + Locate(plan.reduced, share_.first).x) {}

  KERNELGATE_DEVICE void Read(Statistics (&statistics)[kRows]) {
    Batch next = {};
#pragma unroll 1
    for (int step = -kBatch; step < share_.steps; step += kBatch) {
      const Batch current = next;
      Load(step + kBatch, next);
      if (step >= 0) Add(step, current, statistics);
    }
  }

 private:
  static constexpr int kWidth = kWidthOf<T, kPacking>;
  static constexpr int kPerRow = kWidth / kRows;
  static constexpr int kBatch = 8 / Op::kInputs;
  using Packet = device::Packet<T, kWidth>;

  struct Batch {
    Packet x[kBatch];
    Packet dy[kBatch];
    typename Op::Context contexts[kBatch];
  };

  KERNELGATE_DEVICE int64_t Index(int step) const {
    return share_.first + int64_t{step} * plan_.team;
  }

  // An axis at a time, which is far less code than a Locate() for each step.
  KERNELGATE_DEVICE void LocateBatch(int step, int64_t (&offsets)[kBatch]) const {
    uint32_t rest[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      rest[i] = static_cast<uint32_t>(Index(step + i));
      offsets[i] = start_;
    }
#pragma unroll 1
    for (int axis = 0; axis < plan_.reduced.axes.rank; ++axis) {
      const int64_t stride = plan_.reduced.axes.axes[axis].x_stride;
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        offsets[i] += plan_.reduced.extents[axis].Peel(rest[i]) * stride;
    }
  }

  KERNELGATE_DEVICE void Load(int step, Batch& batch) {
    int64_t offsets[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i, offset_ += plan_.step.x_stride) offsets[i] = offset_;
    if (!plan_.straight) LocateBatch(step, offsets);
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (step + i >= share_.steps) continue;
      batch.x[i] = Packet::Load(buffers_.x + offsets[i]);
      if constexpr (Op::kInputs > 1) batch.dy[i] = Packet::Load(buffers_.dy + offsets[i]);
      batch.contexts[i] = op_.LoadContext(row_ * kRows, Index(step + i) * kPerRow);
    }
  }

  KERNELGATE_DEVICE void Add(int step, const Batch& batch, Statistics (&statistics)[kRows]) const {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (step + i >= share_.steps) break;
      const uint32_t index = static_cast<uint32_t>(Index(step + i)) * kPerRow;
#pragma unroll
      for (int j = 0; j < kWidth; ++j) {
        op_.Add(statistics[j % kRows], {ValueAt(batch.x[i], j), ValueAt(batch.dy[i], j)},
                batch.contexts[i], index + j / kRows);
      }
    }
  }

  const Plan& plan_;
  const Op& op_;
  const Buffers<T>& buffers_;
  int64_t row_;
  Share share_;
  int64_t start_;
  // Of the next packet of a straight walk.
  int64_t offset_;
};

template <class Op, Packing kPacking>
__global__ void __launch_bounds__(kThreads, ReducingBlocks(kPacking))
    ReductionKernel(const ReductionPlan plans, const Op op,
                    const Buffers<typename Op::Element> buffers) {
  using Statistics = typename Op::Statistics;
  AdmitFollower();
  const Plan& plan = plans.first;
  const Seat seat(plan);
  Statistics statistics[Reader<Op, kPacking>::kRows];
#pragma unroll
  for (Statistics& one : statistics) one = Op::Empty();
  Reader<Op, kPacking>(plan, op, buffers, seat).Read(statistics);

  MergeAndSave(plan, op, seat, statistics, [&](int64_t row, const Statistics& merged) {
    if (plan.exchange != Exchange::kWorkspace) return op.Save(row, merged);
    // Rows are numbered [outer][copy][neighbour], and `fold` is a power of two.
    auto outer = static_cast<uint32_t>(row);
    const uint32_t neighbour = plans.neighbours.Peel(outer);
    const int copy = static_cast<int>(outer) & (plans.fold - 1);
    const int64_t unfolded = (outer >> Log2(plans.fold)) * plans.neighbours.value() + neighbour;
    Statistics* partials = static_cast<Statistics*>(buffers.workspace) + unfolded * plans.partials;
    partials[seat.part * plans.fold + copy] = Op::Unfold(merged, plans.fold, copy);
  });
}

template <class Op>
__global__ void __launch_bounds__(kThreads)
    PartialsKernel(const Plan plan, const Op op, const typename Op::Statistics* partials) {
  using Statistics = typename Op::Statistics;
  constexpr int kBatch = 8;
  const Seat seat(plan);
  const Share share = seat.ShareOf(plan, 0);
  const Statistics* mine = partials + seat.row * plan.length + share.first;
  Statistics merged[1] = {Op::Empty()};
  AwaitLeader();
#pragma unroll 1
  for (int step = 0; step < share.steps; step += kBatch) {
    Statistics batch[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      batch[i] = Op::Empty();
      if (step + i < share.steps) batch[i] = mine[(step + i) * plan.team];
    }
#pragma unroll
    for (const Statistics& next : batch) merged[0] = op.Merge(merged[0], next);
  }
  MergeAndSave(plan, op, seat, merged,
               [&](int64_t row, const Statistics& whole) { op.Save(row, whole); });
}

template <class Op>
ReductionPlan PlanReduction(const Geometry& geometry, bool aligned) {
  return MakeReductionPlan({.geometry = geometry,
                            .element_bytes = sizeof(typename Op::Element),
                            .inputs = Op::kInputs,
                            .statistics_bytes = sizeof(typename Op::Statistics),
                            .aligned = aligned},
                           CurrentLaunchTarget());
}

// Enough for any pointers.
template <class Op>
int64_t ReductionWorkspaceBytes(const Geometry& geometry) {
  if (geometry.IsEmpty()) return 0;
  return std::max(PlanReduction<Op>(geometry, true).workspace_bytes,
                  PlanReduction<Op>(geometry, false).workspace_bytes);
}

// `aligned` is whether packets of the inputs may be used. The geometry is that of a packed tensor,
// and not empty.
template <class Op>
LaunchStatus LaunchReduction(const Geometry& geometry, bool aligned, const Op& op,
                             const Buffers<typename Op::Element>& buffers, Stream stream) {
  const ReductionPlan plans = PlanReduction<Op>(geometry, aligned);
  const Plan& plan = plans.first;
  const Plan& second = plans.second;
  LaunchStatus status = CheckLimits(plan);
  if (status.ok()) {
    status = CheckWorkspace(plans.workspace_bytes, buffers.workspace, buffers.workspace_bytes);
  }
  if (!status.ok()) return status;
  auto* kernel = ReductionKernel<Op, Packing::kElement>;
  if (plan.packing == Packing::kAcrossRows) kernel = ReductionKernel<Op, Packing::kAcrossRows>;
  if constexpr (Op::kAlong) {
    if (plan.packing == Packing::kAlongRow) kernel = ReductionKernel<Op, Packing::kAlongRow>;
  }
  const device::Grid grid = {plan.blocks(), kThreads, plan.shared_bytes(),
                             plan.exchange == Exchange::kCluster ? plan.parts : 1};
  status = device::Launch(kernel, grid, stream, plans, op, buffers);
  if (!status.ok() || plan.exchange != Exchange::kWorkspace) return status;
  return LaunchFollower(PartialsKernel<Op>, {second.blocks(), kThreads, second.shared_bytes()},
                        stream, second, op,
                        static_cast<const typename Op::Statistics*>(buffers.workspace));
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_REDUCTION_H_
