// The kernel for ops that take statistics of each row and then map its elements. An Op has
//
//   Element, Statistics, Scale     the types
//   kManyAxes                      false if x and y are matrices whose rows are contiguous
//   kExtrasAhead, kBlocksPerUnit   how many packets' extras to keep in flight, and how many blocks
//                                  then fit a compute unit's registers
//   Empty(), Measure(values)       the statistics of no values, and of a power of two of them
//   Merge(a, b)                    those of two sets together
//   Finish(statistics)             the Scale that a row's elements are mapped with
//   Record(row, scale)             called once for each row, unless kManyAxes
//   Extras<kWidth>, LoadExtras()   what else a packet's outputs depend on
//   Normalize(x, scale)            one element's value
//   Combine(values, extras)        turns a packet's values into its outputs

#ifndef KERNELGATE_KERNELS_ROWS_KERNEL_H_
#define KERNELGATE_KERNELS_ROWS_KERNEL_H_

#include <cstdint>

#include "kernelgate/kernels/rows/merge.h"
#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/walker.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::rows {

template <class Op>
struct Buffers {
  const typename Op::Element* x;
  typename Op::Element* y;
  typename Op::Statistics* workspace;
};

// With a workspace, the kernel is launched once to measure and once to write.
enum class Pass { kBoth, kMeasure, kWrite };

template <class Op, Packing kPacking, bool kHints = false>
__global__ void __launch_bounds__(kThreads, Op::kBlocksPerUnit)
    RowKernel(const Plan plan, const Op op, const Buffers<Op> buffers, const Pass pass) {
  constexpr int kRows = Walker<Op, kPacking, kHints>::kRows;
  // The second launch starts where the first ended, on what is still in the L2 cache.
  const unsigned block = pass == Pass::kWrite ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const unsigned group = block / plan.parts;
  const int part = static_cast<int>(block % plan.parts);
  const Seat seat(plan);
  const int64_t row = int64_t{group} * plan.lines + seat.line;
  const int64_t first = part * plan.steps * plan.team + seat.member;
  const int64_t steps_left = (plan.length - first + plan.team - 1) >> Log2(plan.team);
  const int steps = row < plan.rows ? Filled(steps_left, static_cast<int>(plan.steps)) : 0;

  char* shared = device::DynamicShared();
  Walker<Op, kPacking, kHints> walker(plan, op, buffers.x, buffers.y, row, first, steps,
                                      shared + plan.merge_bytes);
  const Merger<Op, kRows> merger(plan, op, seat, shared);
  const int64_t saved = int64_t{group} * plan.parts * plan.slots;

  typename Op::Statistics statistics[kRows];
#pragma unroll
  for (auto& one : statistics) one = Op::Empty();
  if (pass == Pass::kWrite) {
    walker.SkipToEnd();
    walker.LoadAhead();
    merger.MergeParts(statistics, buffers.workspace + saved);
  } else {
    walker.Measure(statistics);
    if (pass == Pass::kBoth) walker.LoadAhead();
    merger.MergeTeam(statistics);
    if (pass == Pass::kMeasure) return merger.SavePart(statistics, buffers.workspace + saved, part);
  }

  typename Op::Scale scales[kRows];
#pragma unroll
  for (int r = 0; r < kRows; ++r) scales[r] = op.Finish(statistics[r]);
  if constexpr (!Op::kManyAxes) {
    if (first == 0 && row < plan.rows) op.Record(row, scales[0]);
  }
  walker.Write(scales);
  if (plan.exchange == Exchange::kCluster) device::AwaitPeers();
}

template <class Op>
LaunchStatus LaunchRows(const Plan& plan, const Op& op, const Buffers<Op>& buffers, Stream stream) {
  if (plan.steps > INT32_MAX / 2) {
    return LaunchStatus::Unsupported("a row is so long that a thread would take 2^30 steps");
  }
  auto* kernel = RowKernel<Op, Packing::kElement>;
  if (plan.packing == Packing::kAlongRow) kernel = RowKernel<Op, Packing::kAlongRow>;
  if constexpr (Op::kManyAxes) {
    if (plan.packing == Packing::kAcrossRows) kernel = RowKernel<Op, Packing::kAcrossRows>;
  } else if constexpr (device::kBackendHas<MatrixIsa::kMmaSync>) {
    // What is read twice then has a chance to stay in the cache between the two.
    if (plan.packing == Packing::kAlongRow && plan.steps > plan.window) {
      kernel = RowKernel<Op, Packing::kAlongRow, /*kHints=*/true>;
    }
  }
  const device::Grid grid = {plan.blocks(), kThreads, plan.shared_bytes(),
                             plan.exchange == Exchange::kCluster ? plan.parts : 1};
  const auto launch = [&](Pass pass) {
    return device::Launch(kernel, grid, stream, plan, op, buffers, pass);
  };
  if (plan.exchange != Exchange::kWorkspace) return launch(Pass::kBoth);
  const LaunchStatus status = launch(Pass::kMeasure);
  return status.ok() ? launch(Pass::kWrite) : status;
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_KERNEL_H_
