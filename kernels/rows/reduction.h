// ReductionKernel reduces each row to a few numbers. If rows are split across blocks that are not a
// cluster, PartialsKernel then reduces the partial results. An op provides:
//
//   Element, Statistics, Context             the types
//   kInputs                                  2 to read dy as well as x, and otherwise 1
//   kAnyAxes                                 false if rows are always the columns of a matrix
//   LoadContext(row, index)                  loads what else the vector at `index` needs
//   Identity()                               returns the statistics of no samples
//   Add(statistics, sample, context, index)  accumulates a later sample of the row
//   Merge(a, b)                              merges two sets, whose indices may interleave
//   RestoreIndices(statistics, f, phase)     undoes the plan's reshape: i becomes i * f + phase
//   Save(row, statistics)                    stores a row's result, and is called once for it
#ifndef KERNELGATE_KERNELS_ROWS_REDUCTION_H_
#define KERNELGATE_KERNELS_ROWS_REDUCTION_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/rows/block_reduce.h"
#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/kernels/rows/reduction_plan.h"
#include "kernelgate/kernels/rows/thread_coord.h"
#include "kernelgate/kernels/rows/values.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::rows {

// Saves the results of threads that each have several whole rows. The results are transposed
// through shared memory, so that the stores coalesce.
template <class Statistics, int kRows, class Save>
KERNELGATE_DEVICE void SaveCoalesced(const Plan& plan, const ThreadCoord& coord,
                                     const Statistics (&mine)[kRows], Save save) {
  auto* slots = reinterpret_cast<Statistics*>(device::DynamicShared());
#pragma unroll
  for (int r = 0; r < kRows; ++r) slots[threadIdx.x * kRows + r] = mine[r];
  __syncthreads();
  const int64_t first = coord.row_group * plan.slots;
  const int count = ClampCount(plan.rows * kRows - first, plan.slots);
#pragma unroll 2
  for (int slot = threadIdx.x; slot < count; slot += kThreads) save(first + slot, slots[slot]);
}

// Reduces across threads, and calls `save` once with the statistics of each of the block's rows.
template <class Op, int kRows, class Save>
KERNELGATE_DEVICE void ReduceAndSave(const Plan& plan, const Op& op, const ThreadCoord& coord,
                                     typename Op::Statistics (&mine)[kRows], Save save) {
  if (kRows > 1 && plan.threads_per_row == 1) return SaveCoalesced(plan, coord, mine, save);
  const BlockReduce<Op, kRows> block_reduce(plan, op, coord, device::DynamicShared());
  const bool clustered = plan.exchange == Exchange::kCluster;
  block_reduce.ReduceThreads(mine,
                             clustered ? block_reduce.block_slots() : block_reduce.row_slots());
  if (kRows == 1 && plan.reduce_bytes == 0) {
    if (coord.lane == 0 && coord.row < plan.rows) save(coord.row, mine[0]);
    return;
  }
  if (clustered) block_reduce.ReduceCluster();
  __syncthreads();
  if (block_reduce.OwnsRow() && (!clustered || coord.split == 0)) {
    save(block_reduce.OwnedRow(), block_reduce.row_slots()[block_reduce.OwnedSlot()]);
  }
  if (clustered) device::ClusterWait();
}

// Reduces one thread's slice of a row. Each element is used once, so it goes straight to registers.
// The code is one short loop, because instruction cache misses cost microseconds.
template <class Op, Vectorization kVectorization, int kRows>
KERNELGATE_DEVICE void ReduceSlice(const Plan& plan, const Op& op,
                                   const Buffers<typename Op::Element>& buffers,
                                   const ThreadCoord& coord,
                                   typename Op::Statistics (&statistics)[kRows]) {
  constexpr int kWidth = kWidthOf<typename Op::Element, kVectorization>;
  constexpr int kPerRow = kWidth / kRows;
  constexpr int kBatch = Op::kInputs == 1 ? 8 : kWidth == 1 ? 4 : 2;
  using Vector = device::Vector<typename Op::Element, kWidth>;
  const ThreadSlice slice = coord.SliceOf(plan, coord.split);
  const int64_t start = Locate(plan.invariant, coord.row).x;
  const int rank = plan.reduced.axes.rank;
  const int limit = rank > 2 ? 1 : kBatch;

#pragma unroll 1
  for (int step = 0; step < slice.steps; step += limit) {
    const int count = min(slice.steps - step, limit);
    const int64_t index = slice.first + int64_t{step} * plan.threads_per_row;
    const Position position = Locate(plan.reduced, index);
    int64_t offset = start + position.x;
    uint32_t inner = rank == 2 ? static_cast<uint32_t>(position.inner) : 0;
    Vector x[kBatch] = {}, dy[kBatch] = {};
    typename Op::Context contexts[kBatch] = {};
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (i < count) {
        x[i] = Vector::Load(buffers.x + offset);
        if constexpr (Op::kInputs > 1) dy[i] = Vector::Load(buffers.dy + offset);
        contexts[i] =
            op.LoadContext(coord.row * kRows, (index + i * plan.threads_per_row) * kPerRow);
      }
      offset += plan.step.x_stride;
      inner += static_cast<uint32_t>(plan.step.extent);
      if (Op::kAnyAxes && inner >= plan.wrap_extent) {
        inner -= plan.wrap_extent;
        offset += plan.wrap_stride;
      }
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (i >= count) break;
      const uint32_t first = (static_cast<uint32_t>(index) + i * plan.threads_per_row) * kPerRow;
#pragma unroll
      for (int j = 0; j < kWidth; ++j) {
        op.Add(statistics[j % kRows], {ValueAt(x[i], j), ValueAt(dy[i], j)}, contexts[i],
               first + j / kRows);
      }
    }
  }
}

// Does the same in fewer registers: two vectors are in flight while the previous two are added.
template <class Op, int kRows>
KERNELGATE_DEVICE void ReduceSliceDoubleBuffered(const Plan& plan, const Op& op,
                                                 const typename Op::Element* x,
                                                 const ThreadCoord& coord,
                                                 typename Op::Statistics (&statistics)[kRows]) {
  static_assert(std::is_empty_v<typename Op::Context>);
  constexpr int kBatch = 2;
  using Vector = device::Vector<typename Op::Element>;
  const ThreadSlice slice = coord.SliceOf(plan, 0);
  int64_t offset = Locate(plan.invariant, coord.row).x + Locate(plan.reduced, slice.first).x;
  auto index = static_cast<uint32_t>(slice.first);
  const auto load = [&](Vector(&batch)[kBatch], int step) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i, offset += plan.step.x_stride) {
      if (step + i < slice.steps) batch[i] = Vector::Load(x + offset);
    }
  };
  const auto add = [&](const Vector(&batch)[kBatch], int step) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i, index += plan.threads_per_row) {
      if (step + i >= slice.steps) break;
#pragma unroll
      for (int r = 0; r < kRows; ++r) op.Add(statistics[r], {ValueAt(batch[i], r), 0}, {}, index);
    }
  };
  Vector even[kBatch] = {}, odd[kBatch] = {};
  load(even, 0);
#pragma unroll 1
  for (int step = 0; step < slice.steps; step += 2 * kBatch) {
    load(odd, step + kBatch);
    add(even, step);
    load(even, step + 2 * kBatch);
    add(odd, step + kBatch);
  }
}

// Except in the low-register variant, the launch bounds leave room for one more block than the
// planner counts on. Otherwise the last clusters would not be resident with the others.
template <class Op, Vectorization kVectorization, bool kLowRegister = false>
__global__ void __launch_bounds__(kThreads, kLowRegister ? kLowRegisterBlocksPerCu
                                                         : ReductionBlocksPerCu(kVectorization) + 1)
    ReductionKernel(const ReductionPlan plans, const Op op,
                    const Buffers<typename Op::Element> buffers) {
  using Statistics = typename Op::Statistics;
  device::LaunchDependentGrids();
  const Plan& plan = plans.first;
  const ThreadCoord coord(plan);
  constexpr int kRows = kRowsOf<typename Op::Element, kVectorization>;
  Statistics statistics[kRows];
#pragma unroll
  for (int r = 0; r < kRows; ++r) statistics[r] = Op::Identity();
  if constexpr (kLowRegister) {
    ReduceSliceDoubleBuffered(plan, op, buffers.x, coord, statistics);
  } else {
    ReduceSlice<Op, kVectorization>(plan, op, buffers, coord, statistics);
  }

  ReduceAndSave(plan, op, coord, statistics, [&](int64_t row, const Statistics& merged) {
    if (plan.exchange != Exchange::kWorkspace) return op.Save(row, merged);
    // Reshaped rows are numbered [outer][phase][inner], and the factor is a power of two.
    auto outer = static_cast<uint32_t>(row);
    const uint32_t inner = plans.inner_extent.DivMod(outer);
    const int phase = static_cast<int>(outer) & (plans.reshape_factor - 1);
    const int64_t original_row =
        (outer >> Log2(plans.reshape_factor)) * plans.inner_extent.value() + inner;
    Statistics* partials =
        static_cast<Statistics*>(buffers.workspace) + original_row * plans.partials;
    partials[coord.split * plans.reshape_factor + phase] =
        Op::RestoreIndices(merged, plans.reshape_factor, phase);
  });
}

template <class Op>
__global__ void __launch_bounds__(kThreads)
    PartialsKernel(const Plan plan, const Op op, const typename Op::Statistics* partials) {
  using Statistics = typename Op::Statistics;
  constexpr int kBatch = kPartialsSteps;
  const ThreadCoord coord(plan);
  const ThreadSlice slice = coord.SliceOf(plan, 0);
  const Statistics* mine = partials + coord.row * plan.length + slice.first;
  Statistics merged[1] = {Op::Identity()};
  device::GridDependencySync();
#pragma unroll 1
  for (int step = 0; step < slice.steps; step += kBatch) {
    Statistics batch[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      batch[i] = Op::Identity();
      if (step + i < slice.steps) batch[i] = mine[(step + i) * plan.threads_per_row];
    }
#pragma unroll
    for (const Statistics& next : batch) merged[0] = op.Merge(merged[0], next);
  }
  ReduceAndSave(plan, op, coord, merged,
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

// The result is enough for aligned and misaligned pointers alike.
template <class Op>
int64_t ReductionWorkspaceBytes(const Geometry& geometry) {
  if (geometry.IsEmpty()) return 0;
  return std::max(PlanReduction<Op>(geometry, true).workspace_bytes,
                  PlanReduction<Op>(geometry, false).workspace_bytes);
}

// `aligned` says whether the inputs may be accessed as vectors. The geometry must be that of a
// packed tensor, and not empty.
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
  auto* kernel = ReductionKernel<Op, Vectorization::kScalar>;
  if (plan.vectorization == Vectorization::kAcrossRows)
    kernel = ReductionKernel<Op, Vectorization::kAcrossRows>;
  if constexpr (Op::kAnyAxes) {
    if (plan.vectorization == Vectorization::kAlongRow)
      kernel = ReductionKernel<Op, Vectorization::kAlongRow>;
  }
  if constexpr (Op::kInputs == 1) {
    if (plan.low_register) kernel = ReductionKernel<Op, Vectorization::kAcrossRows, true>;
  }
  const device::Grid grid = {plan.blocks(), kThreads, plan.shared_bytes(),
                             plan.exchange == Exchange::kCluster ? plan.splits : 1};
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
