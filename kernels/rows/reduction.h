// The kernels for ops that reduce each row to a few numbers. An Op has
//
//   Element, Statistics, Context        the types
//   kInputs                             2 to read dy beside x
//   kAnyAxes                            false if the rows are the columns of a matrix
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

// One thread's walk over its share of a row. Each element is used once, so it needs no window. The
// code is one short loop, because a kernel's first pass over its code costs microseconds.
template <class Op, Packing kPacking, int kRows>
KERNELGATE_DEVICE void ReadShare(const Plan& plan, const Op& op,
                                 const Buffers<typename Op::Element>& buffers, const Seat& seat,
                                 typename Op::Statistics (&statistics)[kRows]) {
  constexpr int kWidth = kWidthOf<typename Op::Element, kPacking>;
  constexpr int kPerRow = kWidth / kRows;
  constexpr int kBatch = Op::kInputs == 1 ? 8 : kWidth == 1 ? 4 : 2;
  using Packet = device::Packet<typename Op::Element, kWidth>;
  const Share share = seat.ShareOf(plan, seat.part);
  const int64_t start = Locate(plan.kept, seat.row).x;
  const int rank = plan.reduced.axes.rank;
  const int most = rank > 2 ? 1 : kBatch;

#pragma unroll 1
  for (int step = 0; step < share.steps; step += most) {
    const int count = min(share.steps - step, most);
    const int64_t index = share.first + int64_t{step} * plan.team;
    const Place place = Locate(plan.reduced, index);
    int64_t offset = start + place.x;
    uint32_t inner = rank == 2 ? static_cast<uint32_t>(place.inner) : 0;
    Packet x[kBatch] = {}, dy[kBatch] = {};
    typename Op::Context contexts[kBatch] = {};
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (i < count) {
        x[i] = Packet::Load(buffers.x + offset);
        if constexpr (Op::kInputs > 1) dy[i] = Packet::Load(buffers.dy + offset);
        contexts[i] = op.LoadContext(seat.row * kRows, (index + i * plan.team) * kPerRow);
      }
      offset += plan.step.x_stride;
      inner += static_cast<uint32_t>(plan.step.extent);
      if (Op::kAnyAxes && inner >= plan.lap) {
        inner -= plan.lap;
        offset += plan.lap_stride;
      }
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (i >= count) break;
      const uint32_t first = (static_cast<uint32_t>(index) + i * plan.team) * kPerRow;
#pragma unroll
      for (int j = 0; j < kWidth; ++j) {
        op.Add(statistics[j % kRows], {ValueAt(x[i], j), ValueAt(dy[i], j)}, contexts[i],
               first + j / kRows);
      }
    }
  }
}

// There is room for one more block than is planned, or the last clusters would find no place.
template <class Op, Packing kPacking>
__global__ void __launch_bounds__(kThreads, ReducingBlocks(kPacking) + 1)
    ReductionKernel(const ReductionPlan plans, const Op op,
                    const Buffers<typename Op::Element> buffers) {
  using Statistics = typename Op::Statistics;
  device::AdmitNextKernel();
  const Plan& plan = plans.first;
  const Seat seat(plan);
  constexpr int kRows = kRowsOf<typename Op::Element, kPacking>;
  Statistics statistics[kRows];
#pragma unroll
  for (int r = 0; r < kRows; ++r) statistics[r] = Op::Empty();
  ReadShare<Op, kPacking>(plan, op, buffers, seat, statistics);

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
  constexpr int kBatch = kWholeSteps;
  const Seat seat(plan);
  const Share share = seat.ShareOf(plan, 0);
  const Statistics* mine = partials + seat.row * plan.length + share.first;
  Statistics merged[1] = {Op::Empty()};
  device::AwaitPreviousKernel();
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
  if constexpr (Op::kAnyAxes) {
    if (plan.packing == Packing::kAlongRow) kernel = ReductionKernel<Op, Packing::kAlongRow>;
  }
  const device::Grid grid = {plan.blocks(), kThreads, plan.shared_bytes(),
                             plan.exchange == Exchange::kCluster ? plan.parts : 1};
  status = device::Launch(kernel, grid, stream, plans, op, buffers);
  if (!status.ok() || plan.exchange != Exchange::kWorkspace) return status;
  const device::Grid merging = {.blocks = second.blocks(),
                                .threads = kThreads,
                                .shared_bytes = second.shared_bytes(),
                                .starts_early = true};
  return device::Launch(PartialsKernel<Op>, merging, stream, second, op,
                        static_cast<const typename Op::Statistics*>(buffers.workspace));
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_REDUCTION_H_
