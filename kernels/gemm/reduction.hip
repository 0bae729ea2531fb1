// These kernels follow a GEMM that left partial sums in the workspace, and add them in a fixed
// order.

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/epilogue.h"
#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::gemm {
namespace {

constexpr int kThreads = 128;
// Asking for few blocks keeps ptxas from saving registers by waiting between the loads.
constexpr int kBlocksPerCu = 4;

// Each thread reduces one OutputVector. Every tile has a multiple of kThreads of them.
template <class Accumulator>
__global__ void __launch_bounds__(kThreads, kBlocksPerCu)
    SplitKReductionKernel(const KERNELGATE_GRID_CONSTANT KernelParams params) {
  const Schedule& schedule = params.schedule;
  const uint32_t blocks_per_tile = schedule.tile_m * schedule.tile_n / (kThreads * kOutputWidth);
  const uint32_t tile = blockIdx.x / blocks_per_tile;
  const uint32_t offset = (blockIdx.x % blocks_per_tile * kThreads + threadIdx.x) * kOutputWidth;
  const uint32_t first = schedule.FirstSlot(tile);
  const uint32_t last = schedule.LastSlot(tile);
  Coord at = params.first.raster.CoordOf(schedule, tile);
  at.row += static_cast<int>(offset / schedule.tile_n);
  at.column += static_cast<int>(offset % schedule.tile_n);
  device::GridDependencySync();
  // A tile that one block computed has been stored already.
  if (first == last) return;
  OutputVector<Accumulator> total = {};
  if (at.row < params.first.m && at.column < params.first.n) {
    constexpr int kBatch = PartsInFlight(sizeof(Accumulator));
#pragma unroll 1
    for (uint32_t slot = first; slot <= last; slot += kBatch) {
      // Unrolling a plain loop leaves a branch after each sum, and so one load in flight.
      OutputVector<Accumulator> parts[kBatch];
      const int count = ClampCount(last + 1 - slot, kBatch);
#pragma unroll
      for (int part = 0; part < kBatch; ++part) {
        if (part == count) break;
        parts[part] = *reinterpret_cast<const OutputVector<Accumulator>*>(
            PartialTile<Accumulator>(params, slot + part) + offset);
      }
#pragma unroll
      for (int part = 0; part < kBatch; ++part) {
        if (part == count) break;
#pragma unroll
        for (int i = 0; i < kOutputWidth; ++i) total.values[i] += parts[part].values[i];
      }
    }
  }
  ApplyEpilogue(params.first, at, std::is_integral_v<Accumulator>,
                device::BitCast<OutputVector<ValueOf<Accumulator>>>(total));
}

// Several lanes share a row, so that all of its loads are in flight at once.
constexpr int kRowLanes = 16;
constexpr int kRowsPerBlock = kThreads / kRowLanes;

__global__ void __launch_bounds__(kThreads)
    RowSumReductionKernel(const RowSum* parts, device::Divisor batch_blocks, int m, int count,
                          GemmRowSums sums) {
  uint32_t batch = blockIdx.x;
  const int row =
      static_cast<int>(batch_blocks.DivMod(batch) * kRowsPerBlock + threadIdx.x / kRowLanes);
  const RowSum* mine = parts + int64_t{batch} * count * m + row;
  device::GridDependencySync();
  RowSum total[1] = {};
#pragma unroll 1
  for (int first = threadIdx.x % kRowLanes; row < m && first < count; first += 4 * kRowLanes) {
    RowSum loaded[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int part = first + i * kRowLanes;
      loaded[i] = part < count ? mine[int64_t{part} * m] : RowSum{};
    }
    total[0] = total[0] + ((loaded[0] + loaded[1]) + (loaded[2] + loaded[3]));
  }
  device::ShuffleReduce(total, kRowLanes, 1, [](RowSum a, RowSum b) { return a + b; });
  if (row >= m || threadIdx.x % kRowLanes != 0) return;
  sums.of_values[int64_t{batch} * m + row] = total[0].of_values * sums.factor;
  sums.of_squares[int64_t{batch} * m + row] = total[0].of_squares * sums.factor;
}

}  // namespace

LaunchStatus LaunchSplitKReduction(const Plan& plan, const KernelParams& params, Stream stream) {
  const Schedule& schedule = params.schedule;
  const device::Grid grid = {.blocks = int64_t{schedule.split_tiles} * schedule.tile_m *
                                       schedule.tile_n / (kThreads * kOutputWidth),
                             .threads = kThreads,
                             .dependent_launch = true};
  // Integer sums are added as unsigned, so that they wrap as those of the MMA instructions do.
  return device::Launch(plan.mma_type == kF64  ? SplitKReductionKernel<double>
                        : plan.mma_type == kI8 ? SplitKReductionKernel<uint32_t>
                                               : SplitKReductionKernel<float>,
                        grid, stream, params);
}

LaunchStatus LaunchRowSumReduction(const Problem& problem, Stream stream) {
  const int64_t batch_blocks = CeilDiv(problem.m, kRowsPerBlock);
  const device::Grid grid = {
      .blocks = problem.batches * batch_blocks, .threads = kThreads, .dependent_launch = true};
  return device::Launch(RowSumReductionKernel, grid, stream,
                        static_cast<const RowSum*>(problem.partial_row_sums),
                        device::Divisor(batch_blocks), problem.extent(Side::kA),
                        static_cast<int>(CeilDiv(problem.n, kSumColumns)), problem.row_sums);
}

LaunchStatus Upload(void* device, const void* host, int64_t bytes, Stream stream) {
  if (hipMemcpyAsync(device, host, bytes, hipMemcpyHostToDevice, stream) == hipSuccess) {
    static_cast<void>(hipStreamSynchronize(stream));
  }
  return LastLaunchStatus();
}

}  // namespace kernelgate::kernels::gemm
