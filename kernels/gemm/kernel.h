// The GEMM kernel of every main loop but Hopper's: a scheduler, a main loop and an epilogue.
//
// A main loop names its Tile, kSharedBytes and kBlocksPerCu. Its Run() sums one Work's products
// in results that were zero, and ends on a barrier, after which its shared memory is free.
#ifndef KERNELGATE_KERNELS_GEMM_KERNEL_H_
#define KERNELGATE_KERNELS_GEMM_KERNEL_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/epilogue.h"
#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm {

// Takes a tile's results from the lanes that hold them to the epilogue, or to their slot of partial
// sums. They go through shared memory a strip at a time; the padding spreads them over the banks.
template <class Tile>
struct Drain {
  using Accumulator = typename Tile::Accumulator;
  using Value = ValueOf<Accumulator>;
  static constexpr int kRows = Tile::kM / Tile::kStrips;
  static constexpr int kPitch = Tile::kN + 8;
  static constexpr int kSharedBytes = kRows * kPitch * sizeof(Accumulator);
  static constexpr int kRunsPerRow = Tile::kN / kRunWidth;
  static_assert(kRows * kRunsPerRow % Tile::kThreads == 0, "whole waves call FinishRun");

  static KERNELGATE_DEVICE void Empty(const typename Tile::Results& results, const Job& job,
                                      const Problem& problem, const Work& work, char* shared) {
    auto* sums = reinterpret_cast<Accumulator*>(shared);
    const int column = threadIdx.x % kRunsPerRow * kRunWidth;
#pragma unroll 1
    for (int strip = 0; strip < Tile::kStrips; ++strip) {
      // Registers cannot be indexed at run time.
#pragma unroll
      for (int i = 0; i < Tile::kStrips; ++i) {
        if (i == strip) Tile::WriteStrip(results, i, sums, kPitch);
      }
      __syncthreads();
#pragma unroll 1
      for (int r = threadIdx.x / kRunsPerRow; r < kRows; r += Tile::kThreads / kRunsPerRow) {
        const int row = Tile::RowOfStrip(strip, r);
        const auto run = *reinterpret_cast<const Run<Value>*>(sums + r * kPitch + column);
        if (work.slot == Piece::kWhole) {
          FinishRun(problem, {work.batch, work.row + row, work.column + column},
                    std::is_integral_v<Accumulator>, run);
        } else if (work.row + row < problem.m) {
          *reinterpret_cast<Run<Value>*>(PartialTile<Value>(job, work.slot) + row * Tile::kN +
                                         column) = run;
        }
      }
      __syncthreads();
    }
  }
};

// Each block keeps its group's problem at the start of its shared memory.
inline constexpr int kProblemBytes = CeilDiv(sizeof(Problem), 128) * 128;

KERNELGATE_DEVICE const Problem& ShareProblem(const Problem& problem, char* shared) {
  const auto* from = reinterpret_cast<const uint64_t*>(&problem);
  for (unsigned i = threadIdx.x; i < sizeof(Problem) / 8; i += blockDim.x) {
    reinterpret_cast<uint64_t*>(shared)[i] = from[i];
  }
  __syncthreads();
  return *reinterpret_cast<const Problem*>(shared);
}

template <class Loop>
__global__ void __launch_bounds__(Loop::Tile::kThreads, Loop::kBlocksPerCu)
    GemmKernel([[maybe_unused]] const KERNELGATE_GRID_CONSTANT Job job) {
  using Tile = typename Loop::Tile;
  if constexpr (Tile::kCompiled) {
    char* shared = device::DynamicShared();
    PieceList pieces(blockIdx.x, gridDim.x);
    for (Piece piece; pieces.Next(job.schedule, piece);) {
      const Problem& problem = job.groups == nullptr
                                   ? ShareProblem(job.first, shared)
                                   : ShareProblem(job.groups[job.GroupOf(piece.tile)], shared);
      const Work work = WorkOf(job.schedule, problem, piece);
      typename Tile::Results results = {};
      Loop::Run(problem, work, shared + kProblemBytes, results);
      Drain<Tile>::Empty(results, job, problem, work, shared + kProblemBytes);
    }
  } else {
    __builtin_trap();
  }
}

template <class Loop>
LaunchStatus LaunchLoop(const Job& job, int64_t blocks, Stream stream) {
  using Tile = typename Loop::Tile;
  if (job.schedule.tile_m != Tile::kM || job.schedule.tile_n != Tile::kN ||
      job.schedule.depth != Loop::kDepth) {
    return {LaunchStatus::kRuntimeError, "gemm: the plan's tile is not the kernel's"};
  }
  const int shared_bytes = kProblemBytes + std::max(Loop::kSharedBytes, Drain<Tile>::kSharedBytes);
  return device::Launch(GemmKernel<Loop>, {blocks, Tile::kThreads, shared_bytes}, stream, job);
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_KERNEL_H_
