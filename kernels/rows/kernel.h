// RowKernel reduces each row to its statistics, and then normalizes the row with them. It takes any
// axes, strides and length. README.md gives the overview, and op.h says what an op provides.
#ifndef KERNELGATE_KERNELS_ROWS_KERNEL_H_
#define KERNELGATE_KERNELS_ROWS_KERNEL_H_

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/rows/block_reduce.h"
#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/tile_iterator.h"
#include "kernelgate/kernels/rows/workspace_exchange.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::rows {

// Makes the first pass, and reduces its results across threads and blocks. The statistics of whole
// rows end in block_reduce.row_slots(), or in `statistics` if the plan has no reduce_bytes.
template <class Op, class Iterator, class Reducer>
KERNELGATE_DEVICE void ReduceRows(const Plan& plan, const Op& op, const ThreadCoord& coord,
                                  void* workspace, Iterator& iterator, const Reducer& block_reduce,
                                  typename Op::Statistics (&statistics)[Iterator::kRows]) {
  // The loop repeats only if another block fails to publish in time. This one then reduces that
  // block's split too.
  int split = coord.split;
#pragma unroll 1
  while (true) {
    iterator.Reduce(coord.SliceOf(plan, split), statistics);
    if (plan.exchange != Exchange::kWorkspace) break;
    block_reduce.ReduceThreads(statistics, block_reduce.row_slots());
    __syncthreads();
    const WorkspaceExchange<Op, Iterator::kRows> exchange(plan, op, coord, workspace);
    exchange.Publish(split, block_reduce.row_slots());
    __syncthreads();
    const int missing = exchange.Poll(statistics, /*wait=*/split == coord.split);
    if (missing == exchange.kNone) break;
    split = missing;
  }
  // Reducing another split has overwritten the tile.
  if (split != coord.split) iterator.LoadLastTile(coord.SliceOf(plan, coord.split));
  iterator.PrefetchOperands();
  const bool clustered = plan.exchange == Exchange::kCluster;
  block_reduce.ReduceThreads(statistics,
                             clustered ? block_reduce.block_slots() : block_reduce.row_slots());
  if (clustered) block_reduce.ReduceCluster();
  if (plan.reduce_bytes > 0) __syncthreads();
}

template <class Op, Vectorization kVectorization>
__global__ void __launch_bounds__(kThreads, Op::kBlocksPerCu)
    RowKernel(const Plan plan, const Op op, const Buffers<typename Op::Element> buffers) {
  using Coefficients = typename Op::Coefficients;
  constexpr int kRows = TileIterator<Op, kVectorization>::kRows;
  constexpr bool kReduces = Op::kMode == Mode::kNormalize;
  char* shared = device::DynamicShared();
  const ThreadCoord coord(plan);
  const BlockReduce<Op, kRows> block_reduce(plan, op, coord, shared);
  const bool in_shared = plan.reduce_bytes > 0;

  // A thread that is past the last row still takes part in barriers, with an empty slice.
  const int64_t row = coord.row < plan.rows ? coord.row : plan.rows - 1;
  typename Op::Row rows[kRows], owned_row = {};
#pragma unroll
  for (int r = 0; r < kRows; ++r) rows[r] = op.LoadRow(row * kRows + r);
  if (kRows > 1 && in_shared && block_reduce.OwnsRow())
    owned_row = op.LoadRow(block_reduce.OwnedRow());

  TileIterator<Op, kVectorization> iterator(plan, op, buffers, coord, row, rows,
                                            shared + plan.reduce_bytes);
  typename Op::Statistics statistics[kRows] = {};
  if constexpr (kReduces) {
    ReduceRows<Op>(plan, op, coord, buffers.workspace, iterator, block_reduce, statistics);
  } else {
    iterator.LoadLastTile(coord.SliceOf(plan, coord.split));
    iterator.PrefetchOperands();
  }

  Coefficients coefficients[kRows];
  if (kRows > 1 && in_shared) {
    // One thread finalizes each row, and passes the coefficients on through shared memory.
    auto* finalized = reinterpret_cast<Coefficients*>(block_reduce.wave_slots());
    if (block_reduce.OwnsRow()) {
      const int slot = block_reduce.OwnedSlot();
      finalized[slot] = op.Finalize(owned_row, block_reduce.row_slots()[slot], coord.split == 0);
    }
    __syncthreads();
#pragma unroll
    for (int r = 0; r < kRows; ++r) coefficients[r] = finalized[block_reduce.Slot(r)];
  } else {
    if (kReduces && kRows == 1 && in_shared)
      statistics[0] = block_reduce.row_slots()[block_reduce.Slot(0)];
    const bool save = coord.split == 0 && coord.lane == 0 && coord.row < plan.rows;
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      // Loading several rows again is cheaper than keeping them in registers through the first
      // pass.
      coefficients[r] =
          op.Finalize(kRows == 1 ? rows[0] : op.LoadRow(row * kRows + r), statistics[r], save);
    }
  }
  iterator.Store(coefficients);
  if (plan.exchange == Exchange::kCluster) device::ClusterWait();
}

template <class Op>
Plan PlanRows(const Geometry& geometry, bool aligned) {
  return MakePlan({.geometry = geometry,
                   .mode = Op::kMode,
                   .element_bytes = sizeof(typename Op::Element),
                   .inputs = Op::kInputs,
                   .statistics_bytes = sizeof(typename Op::Statistics),
                   .coefficient_bytes = sizeof(typename Op::Coefficients),
                   .aligned = aligned,
                   .vectors_across_rows = Op::kVectorsAcrossRows},
                  CurrentLaunchTarget());
}

// The result is enough for aligned and misaligned pointers alike.
template <class Op>
int64_t RowsWorkspaceBytes(const Geometry& geometry) {
  if (geometry.IsEmpty()) return 0;
  return std::max(PlanRows<Op>(geometry, true).workspace_bytes,
                  PlanRows<Op>(geometry, false).workspace_bytes);
}

// `aligned` says whether all the op's tensors may be accessed as vectors. The geometry must not be
// empty.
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
      hipMemsetAsync(buffers.workspace, kSentinelByte, plan.workspace_bytes, stream) !=
          hipSuccess) {
    return LastLaunchStatus();
  }
  auto* kernel = RowKernel<Op, Vectorization::kScalar>;
  if (plan.vectorization == Vectorization::kAlongRow)
    kernel = RowKernel<Op, Vectorization::kAlongRow>;
  if constexpr (Op::kVectorsAcrossRows) {
    if (plan.vectorization == Vectorization::kAcrossRows)
      kernel = RowKernel<Op, Vectorization::kAcrossRows>;
  }
  const device::Grid grid = {plan.blocks(), kThreads, plan.shared_bytes(),
                             plan.exchange == Exchange::kCluster ? plan.splits : 1};
  return device::Launch(kernel, grid, stream, plan, op, buffers);
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_KERNEL_H_
