// The kernels for ops that reduce each row to a few numbers. An Op has
//
//   Element, Statistics, Context        the types
//   kInputs                             2 to read dy beside x
//   kAnyAxes                            false if the rows are the columns of a matrix
//   LoadContext(row, index)             what else the samples of the vector that starts there need
//   Empty()                             the statistics of no samples
//   Add(statistics, sample, context, index)   takes in a later sample of the row
//   Merge(a, b)                         those of two sets together, which may be interleaved
//   Unfold(statistics, fold, copy)      with each index i replaced by i * fold + copy
//   Save(row, statistics)               called once for each row
#ifndef KERNELGATE_KERNELS_ROWS_REDUCTION_H_
#define KERNELGATE_KERNELS_ROWS_REDUCTION_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/rows/merge.h"
#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/kernels/rows/reduction_plan.h"
#include "kernelgate/kernels/rows/seat.h"
#include "kernelgate/kernels/rows/values.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::rows {

// For threads that each have several whole rows. Those pass through shared memory, so that
// neighbouring threads save neighbouring rows.
template <class Statistics, int kRows, class Save>
KERNELGATE_DEVICE void SaveInOrder(const Plan& plan, const Seat& seat,
                                   const Statistics (&mine)[kRows], Save save) {
  auto* slots = reinterpret_cast<Statistics*>(device::DynamicShared());
#pragma unroll
  for (int r = 0; r < kRows; ++r) slots[threadIdx.x * kRows + r] = mine[r];
  __syncthreads();
  const int64_t first = seat.group * plan.slots;
  const int count = ClampCount(plan.rows * kRows - first, plan.slots);
#pragma unroll 2
  for (int slot = threadIdx.x; slot < count; slot += kThreads) save(first + slot, slots[slot]);
}

// Merges the threads' statistics, and calls `save` once with those of each of the block's rows.
template <class Op, int kRows, class Save>
KERNELGATE_DEVICE void MergeAndSave(const Plan& plan, const Op& op, const Seat& seat,
                                    typename Op::Statistics (&mine)[kRows], Save save) {
  if (kRows > 1 && plan.team == 1) return SaveInOrder(plan, seat, mine, save);
  const Merger<Op, kRows> merger(plan, op, seat, device::DynamicShared());
  const bool clustered = plan.exchange == Exchange::kCluster;
  merger.MergeTeam(mine, clustered ? merger.of_block() : merger.of_row());
  if (kRows == 1 && plan.merge_bytes == 0) {
    if (seat.member == 0 && seat.row < plan.rows) save(seat.row, mine[0]);
    return;
  }
  if (clustered) merger.MergeCluster();
  __syncthreads();
  if (merger.IsClerk() && (!clustered || seat.part == 0)) {
    save(merger.ClerkRow(), merger.of_row()[merger.ClerkSlot()]);
  }
  if (clustered) device::ClusterWait();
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
  using Vector = device::Vector<typename Op::Element, kWidth>;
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
    Vector x[kBatch] = {}, dy[kBatch] = {};
    typename Op::Context contexts[kBatch] = {};
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (i < count) {
        x[i] = Vector::Load(buffers.x + offset);
        if constexpr (Op::kInputs > 1) dy[i] = Vector::Load(buffers.dy + offset);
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

// The same for a lean plan. Two vectors are on their way while the two before are added.
template <class Op, int kRows>
KERNELGATE_DEVICE void ReadLeanShare(const Plan& plan, const Op& op, const typename Op::Element* x,
                                     const Seat& seat,
                                     typename Op::Statistics (&statistics)[kRows]) {
  static_assert(std::is_empty_v<typename Op::Context>);
  constexpr int kBatch = 2;
  using Vector = device::Vector<typename Op::Element>;
  const Share share = seat.ShareOf(plan, 0);
  int64_t offset = Locate(plan.kept, seat.row).x + Locate(plan.reduced, share.first).x;
  auto index = static_cast<uint32_t>(share.first);
  const auto load = [&](Vector(&batch)[kBatch], int step) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i, offset += plan.step.x_stride) {
      if (step + i < share.steps) batch[i] = Vector::Load(x + offset);
    }
  };
  const auto add = [&](const Vector(&batch)[kBatch], int step) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i, index += plan.team) {
      if (step + i >= share.steps) break;
#pragma unroll
      for (int r = 0; r < kRows; ++r) op.Add(statistics[r], {ValueAt(batch[i], r), 0}, {}, index);
    }
  };
  Vector even[kBatch] = {}, odd[kBatch] = {};
  load(even, 0);
#pragma unroll 1
  for (int step = 0; step < share.steps; step += 2 * kBatch) {
    load(odd, step + kBatch);
    add(even, step);
    load(even, step + 2 * kBatch);
    add(odd, step + kBatch);
  }
}

// Unless it is lean, there is room for one more block than is planned, or the last clusters would
// find no place.
template <class Op, Packing kPacking, bool kLean = false>
__global__ void __launch_bounds__(kThreads, kLean ? kLeanBlocks : ReducingBlocks(kPacking) + 1)
    ReductionKernel(const ReductionPlan plans, const Op op,
                    const Buffers<typename Op::Element> buffers) {
  using Statistics = typename Op::Statistics;
  device::LaunchDependentGrids();
  const Plan& plan = plans.first;
  const Seat seat(plan);
  constexpr int kRows = kRowsOf<typename Op::Element, kPacking>;
  Statistics statistics[kRows];
#pragma unroll
  for (int r = 0; r < kRows; ++r) statistics[r] = Op::Empty();
  if constexpr (kLean) {
    ReadLeanShare(plan, op, buffers.x, seat, statistics);
  } else {
    ReadShare<Op, kPacking>(plan, op, buffers, seat, statistics);
  }

  MergeAndSave(plan, op, seat, statistics, [&](int64_t row, const Statistics& merged) {
    if (plan.exchange != Exchange::kWorkspace) return op.Save(row, merged);
    // Rows are numbered [outer][copy][neighbour], and `fold` is a power of two.
    auto outer = static_cast<uint32_t>(row);
    const uint32_t neighbour = plans.neighbours.DivMod(outer);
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
  device::GridDependencySync();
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

// `aligned` is whether vectors of the inputs may be used. The geometry is that of a packed tensor,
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
  if constexpr (Op::kInputs == 1) {
    if (plan.lean) kernel = ReductionKernel<Op, Packing::kAcrossRows, true>;
  }
  const device::Grid grid = {plan.blocks(), kThreads, plan.shared_bytes(),
                             plan.exchange == Exchange::kCluster ? plan.parts : 1};
  status = device::Launch(kernel, grid, stream, plans, op, buffers);
  if (!status.ok() || plan.exchange != Exchange::kWorkspace) return status;
  const device::Grid merging = {.blocks = second.blocks(),
                                .threads = kThreads,
                                .shared_bytes = second.shared_bytes(),
                                .dependent_launch = true};
  return device::Launch(PartialsKernel<Op>, merging, stream, second, op,
                        static_cast<const typename Op::Statistics*>(buffers.workspace));
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_REDUCTION_H_
