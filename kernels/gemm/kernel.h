// This is the GEMM kernel of every mainloop but Hopper's. A block takes work from the tile
// scheduler, runs the mainloop on it, and then the epilogue.
//
// A mainloop defines Mma, kTileK, kSharedBytes and kBlocksPerCu. Its Run() adds the products of one
// WorkTile to zeroed accumulators, and ends on a barrier, after which its shared memory is free.
#ifndef KERNELGATE_KERNELS_GEMM_KERNEL_H_
#define KERNELGATE_KERNELS_GEMM_KERNEL_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/epilogue.h"
#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm {

// Passes a tile's accumulators to ApplyEpilogue(), or stores them as split-K partial sums. They go
// through shared memory one subtile at a time, so that each thread gets neighbouring columns. The
// padding avoids bank conflicts.
template <class Mma>
struct Epilogue {
  using Accumulator = typename Mma::Accumulator;
  using Value = ValueOf<Accumulator>;
  static constexpr int kRows = Mma::kM / Mma::kSubtiles;
  static constexpr int kPitch = Mma::kN + 8;
  static constexpr int kSharedBytes = kRows * kPitch * sizeof(Accumulator);
  static constexpr int kVectorsPerRow = Mma::kN / kOutputWidth;
  static_assert(kRows * kVectorsPerRow % Mma::kThreads == 0, "whole warps call ApplyEpilogue");

  // `problem` is a Problem, or has its `m` and an ApplyEpilogue() of its own.
  template <class Output>
  static KERNELGATE_DEVICE void Run(const typename Mma::Accumulators& accumulators,
                                    const KernelParams& params, const Output& problem,
                                    const WorkTile& work, char* shared) {
    auto* sums = reinterpret_cast<Accumulator*>(shared);
    const int column = threadIdx.x % kVectorsPerRow * kOutputWidth;
#pragma unroll 1
    for (int subtile = 0; subtile < Mma::kSubtiles; ++subtile) {
      // Registers cannot be indexed at run time.
#pragma unroll
      for (int i = 0; i < Mma::kSubtiles; ++i) {
        if (i == subtile) Mma::StoreSubtile(accumulators, i, sums, kPitch);
      }
      __syncthreads();
#pragma unroll 1
      for (int r = threadIdx.x / kVectorsPerRow; r < kRows; r += Mma::kThreads / kVectorsPerRow) {
        const int row = Mma::RowOfSubtile(subtile, r);
        const auto vector =
            *reinterpret_cast<const OutputVector<Value>*>(sums + r * kPitch + column);
        if (work.slot == Segment::kFullTile) {
          ApplyEpilogue(problem, {work.batch, work.row + row, work.column + column},
                        std::is_integral_v<Accumulator>, vector);
        } else if (work.row + row < problem.m) {
          *reinterpret_cast<OutputVector<Value>*>(PartialTile<Value>(params, work.slot) +
                                                  row * Mma::kN + column) = vector;
        }
      }
      __syncthreads();
    }
  }
};

// Each block keeps its group's problem at the start of its shared memory.
inline constexpr int kProblemBytes = CeilDiv(sizeof(Problem), 128) * 128;

KERNELGATE_DEVICE const Problem& CopyProblemToShared(const Problem& problem, char* shared) {
  const auto* from = reinterpret_cast<const uint64_t*>(&problem);
  for (unsigned i = threadIdx.x; i < sizeof(Problem) / 8; i += blockDim.x) {
    reinterpret_cast<uint64_t*>(shared)[i] = from[i];
  }
  __syncthreads();
  return *reinterpret_cast<const Problem*>(shared);
}

template <class Mainloop>
__global__ void __launch_bounds__(Mainloop::Mma::kThreads, Mainloop::kBlocksPerCu)
    GemmKernel([[maybe_unused]] const KERNELGATE_GRID_CONSTANT KernelParams params) {
  using Mma = typename Mainloop::Mma;
  if constexpr (Mma::kCompiled) {
    char* shared = device::DynamicShared();
    TileScheduler scheduler(blockIdx.x, gridDim.x);
    for (Segment segment; scheduler.Next(params.schedule, segment);) {
      const Problem& problem =
          params.groups == nullptr
              ? CopyProblemToShared(params.first, shared)
              : CopyProblemToShared(params.groups[params.GroupOf(segment.tile)], shared);
      const WorkTile work = WorkTileOf(params.schedule, problem, segment);
      typename Mma::Accumulators accumulators = {};
      Mainloop::Run(problem, work, shared + kProblemBytes, accumulators);
      Epilogue<Mma>::Run(accumulators, params, problem, work, shared + kProblemBytes);
    }
  } else {
    __builtin_trap();
  }
}

template <class Mainloop>
LaunchStatus LaunchGemmKernel(const KernelParams& params, int64_t blocks, Stream stream) {
  using Mma = typename Mainloop::Mma;
  if (params.schedule.tile_m != Mma::kM || params.schedule.tile_n != Mma::kN ||
      params.schedule.tile_k != Mainloop::kTileK) {
    return {LaunchStatus::kRuntimeError, "gemm: the plan's tile is not the kernel's"};
  }
  const int shared_bytes =
      kProblemBytes + std::max(Mainloop::kSharedBytes, Epilogue<Mma>::kSharedBytes);
  return device::Launch(GemmKernel<Mainloop>, {blocks, Mma::kThreads, shared_bytes}, stream,
                        params);
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_KERNEL_H_
