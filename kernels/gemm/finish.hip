// The small kernels that follow a GEMM whose sums were left in parts.

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/epilogue.h"
#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::gemm {
namespace {

constexpr int kThreads = 128;

// A thread to a run. Every tile has a multiple of kThreads runs.
template <class Accumulator>
__global__ void __launch_bounds__(kThreads) AddPartialSums(const KERNELGATE_GRID_CONSTANT Job job) {
  const Schedule& schedule = job.schedule;
  const uint32_t blocks_per_tile = schedule.tile_m * schedule.tile_n / (kThreads * kRunWidth);
  const uint32_t tile = blockIdx.x / blocks_per_tile;
  const uint32_t offset = (blockIdx.x % blocks_per_tile * kThreads + threadIdx.x) * kRunWidth;
  const uint32_t first = schedule.FirstSlot(tile);
  const uint32_t last = schedule.LastSlot(tile);
  Place at = job.first.order.PlaceOf(schedule, tile);
  at.row += static_cast<int>(offset / schedule.tile_n);
  at.column += static_cast<int>(offset % schedule.tile_n);
  device::GridDependencySync();
  // A tile in one piece is done already.
  if (first == last) return;
  Run<Accumulator> total = {};
  if (at.row < job.first.m && at.column < job.first.n) {
#pragma unroll 8
    for (uint32_t slot = first; slot <= last; ++slot) {
      const auto part =
          *reinterpret_cast<const Run<Accumulator>*>(PartialTile<Accumulator>(job, slot) + offset);
#pragma unroll
      for (int i = 0; i < kRunWidth; ++i) total.values[i] += part.values[i];
    }
  }
  FinishRun(job.first, at, std::is_integral_v<Accumulator>,
            device::BitCast<Run<ValueOf<Accumulator>>>(total));
}

// Several lanes to a row, so that all of its loads are under way at once.
constexpr int kRowLanes = 16;
constexpr int kRowsPerBlock = kThreads / kRowLanes;

__global__ void __launch_bounds__(kThreads)
    AddRowSums(const RowSum* parts, device::Divisor batch_blocks, int m, int count,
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

LaunchStatus LaunchPartialSums(const Plan& plan, const Job& job, Stream stream) {
  const Schedule& schedule = job.schedule;
  const device::Grid grid = {.blocks = int64_t{schedule.shared_tiles} * schedule.tile_m *
                                       schedule.tile_n / (kThreads * kRunWidth),
                             .threads = kThreads,
                             .dependent_launch = true};
  // Unsigned, so that integer sums wrap as the matrix instructions' do.
  return device::Launch(plan.multiplied == kF64  ? AddPartialSums<double>
                        : plan.multiplied == kI8 ? AddPartialSums<uint32_t>
                                                 : AddPartialSums<float>,
                        grid, stream, job);
}

LaunchStatus LaunchRowSums(const Problem& problem, Stream stream) {
  const int64_t batch_blocks = CeilDiv(problem.m, kRowsPerBlock);
  const device::Grid grid = {
      .blocks = problem.batches * batch_blocks, .threads = kThreads, .dependent_launch = true};
  return device::Launch(AddRowSums, grid, stream,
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
