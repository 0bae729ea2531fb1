// The kernel for ops that take statistics of each row and then map its elements. op.h says what
// such an op has.
#ifndef KERNELGATE_KERNELS_ROWS_KERNEL_H_
#define KERNELGATE_KERNELS_ROWS_KERNEL_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/rows/board.h"
#include "kernelgate/kernels/rows/merge.h"
#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/walker.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::rows {

// Leaves the statistics of whole rows where Merger::MergeTeam would, and the walker ready to write.
template <class Op, class Walker, class Merger>
KERNELGATE_DEVICE void MeasureRows(const Plan& plan, const Op& op, const Seat& seat,
                                   void* workspace, Walker& walker, const Merger& merger,
                                   typename Op::Statistics (&statistics)[Walker::kRows]) {
  int part = seat.part;
#pragma unroll 1
  while (true) {
    walker.Measure(seat.ShareOf(plan, part), statistics);
    if (plan.exchange != Exchange::kWorkspace) break;
    merger.MergeTeam(statistics, merger.of_row());
    __syncthreads();
    const Board<Op, Walker::kRows> board(plan, op, seat, workspace);
    board.Post(part, merger.of_row());
    __syncthreads();
    const int missing = board.Collect(statistics, /*wait=*/part == seat.part);
    if (missing == board.kNone) break;
    part = missing;
  }
  if (part != seat.part) walker.SkipToEnd(seat.ShareOf(plan, seat.part));
  walker.LoadAhead();
  const bool clustered = plan.exchange == Exchange::kCluster;
  merger.MergeTeam(statistics, clustered ? merger.of_block() : merger.of_row());
  if (clustered) merger.MergeCluster();
  if (plan.merge_bytes > 0) __syncthreads();
}

template <class Op, Packing kPacking>
__global__ void __launch_bounds__(kThreads, Op::kBlocksPerCu)
    RowKernel(const Plan plan, const Op op, const Buffers<typename Op::Element> buffers) {
  using Scale = typename Op::Scale;
  constexpr int kRows = Walker<Op, kPacking>::kRows;
  constexpr bool kMeasures = Op::kWork == Work::kNormalize;
  char* shared = device::DynamicShared();
  const Seat seat(plan);
  const Merger<Op, kRows> merger(plan, op, seat, shared);
  const bool merged = plan.merge_bytes > 0;

  // A thread that is past the last row goes through the motions for that row.
  const int64_t row = seat.row < plan.rows ? seat.row : plan.rows - 1;
  typename Op::Row rows[kRows], clerk_row = {};
#pragma unroll
  for (int r = 0; r < kRows; ++r) rows[r] = op.Begin(row * kRows + r);
  if (kRows > 1 && merged && merger.IsClerk()) clerk_row = op.Begin(merger.ClerkRow());

  Walker<Op, kPacking> walker(plan, op, buffers, seat, row, rows, shared + plan.merge_bytes);
  typename Op::Statistics statistics[kRows] = {};
  if constexpr (kMeasures) {
    MeasureRows<Op>(plan, op, seat, buffers.workspace, walker, merger, statistics);
  } else {
    walker.SkipToEnd(seat.ShareOf(plan, seat.part));
    walker.LoadAhead();
  }

  Scale scales[kRows];
  if (kRows > 1 && merged) {
    // Each row is finished once, and not by every member of its team.
    auto* finished = reinterpret_cast<Scale*>(merger.of_waves());
    if (merger.IsClerk()) {
      const int slot = merger.ClerkSlot();
      finished[slot] = op.Finish(clerk_row, merger.of_row()[slot], seat.part == 0);
    }
    __syncthreads();
#pragma unroll
    for (int r = 0; r < kRows; ++r) scales[r] = finished[merger.Slot(r)];
  } else {
    if (kMeasures && kRows == 1 && merged) statistics[0] = merger.of_row()[merger.Slot(0)];
    const bool save = seat.part == 0 && seat.member == 0 && seat.row < plan.rows;
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      // Loading a vector's rows again saves holding all that is known of them in registers.
      scales[r] = op.Finish(kRows == 1 ? rows[0] : op.Begin(row * kRows + r), statistics[r], save);
    }
  }
  walker.Write(scales);
  if (plan.exchange == Exchange::kCluster) device::ClusterWait();
}

template <class Op>
Plan PlanRows(const Geometry& geometry, bool aligned) {
  return MakePlan({.geometry = geometry,
                   .work = Op::kWork,
                   .element_bytes = sizeof(typename Op::Element),
                   .inputs = Op::kInputs,
                   .statistics_bytes = sizeof(typename Op::Statistics),
                   .scale_bytes = sizeof(typename Op::Scale),
                   .aligned = aligned,
                   .across = Op::kAcross},
                  CurrentLaunchTarget());
}

// Enough for any pointers.
template <class Op>
int64_t RowsWorkspaceBytes(const Geometry& geometry) {
  if (geometry.IsEmpty()) return 0;
  return std::max(PlanRows<Op>(geometry, true).workspace_bytes,
                  PlanRows<Op>(geometry, false).workspace_bytes);
}

// `aligned` is whether vectors of all the op's tensors may be used. The geometry is not empty.
template <class Op>
LaunchStatus LaunchRows(const Geometry& geometry, bool aligned, const Op& op,
                        const Buffers<typename Op::Element>& buffers, Stream stream) {
  const Plan plan = PlanRows<Op>(geometry, aligned);
  LaunchStatus status = CheckLimits(plan);
  if (status.ok()) {
    status = CheckWorkspace(plan.workspace_bytes, buffers.workspace, buffers.workspace_bytes);
  }
  if (!status.ok()) return status;
  if (plan.exchange == Exchange::kWorkspace &&
      hipMemsetAsync(buffers.workspace, kBlankByte, plan.workspace_bytes, stream) != hipSuccess) {
    return LastLaunchStatus();
  }
  auto* kernel = RowKernel<Op, Packing::kElement>;
  if (plan.packing == Packing::kAlongRow) kernel = RowKernel<Op, Packing::kAlongRow>;
  if constexpr (Op::kAcross) {
    if (plan.packing == Packing::kAcrossRows) kernel = RowKernel<Op, Packing::kAcrossRows>;
  }
  const device::Grid grid = {plan.blocks(), kThreads, plan.shared_bytes(),
                             plan.exchange == Exchange::kCluster ? plan.parts : 1};
  return device::Launch(kernel, grid, stream, plan, op, buffers);
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_KERNEL_H_
