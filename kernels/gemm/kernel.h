// The GEMM kernel: a scheduler, a main loop and an epilogue.
//
// A main loop names its Element, Tile, kSharedBytes and kBlocksPerUnit. Its Run() adds one Work's
// products to the results, and ends on a barrier, after which its shared memory is free.

#ifndef KERNELGATE_KERNELS_GEMM_KERNEL_H_
#define KERNELGATE_KERNELS_GEMM_KERNEL_H_

#include <algorithm>

#include "kernelgate/kernels/gemm/epilogue.h"
#include "kernelgate/kernels/gemm/scheduler.h"
#include "kernelgate/kernels/gemm/tile.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm {

template <class T, class Epilogue>
struct Problem {
  Operand<T> a;
  Operand<T> b;
  int64_t k;
  Epilogue epilogue;
};

template <class Loop, class Problem>
__global__ void __launch_bounds__(Loop::Tile::kThreads, Loop::kBlocksPerUnit)
    GemmKernel([[maybe_unused]] Problem problem, [[maybe_unused]] TileScheduler scheduler) {
  using Tile = typename Loop::Tile;
  if constexpr (Tile::Atom::kCompiled) {
    char* shared = device::DynamicShared();
    const Work work = scheduler.WorkOf(blockIdx.x);
    typename Tile::Results results = {};
    Loop::Run(problem.a, problem.b, work, shared, results);
    Drain<Tile>::Run(results, work, problem.a.extent, problem.b.extent, shared, problem.epilogue);
  } else {
    __builtin_trap();
  }
}

template <class Loop, class Problem>
LaunchStatus LaunchLoop(const Problem& problem, Stream stream) {
  using Tile = typename Loop::Tile;
  const TileScheduler scheduler(problem.a.extent, problem.b.extent, problem.k, Tile::kM, Tile::kN);
  const int shared_bytes = std::max(Loop::kSharedBytes, Drain<Tile>::kSharedBytes);
  return device::Launch(GemmKernel<Loop, Problem>,
                        {scheduler.blocks(), Tile::kThreads, shared_bytes}, stream, problem,
                        scheduler);
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_KERNEL_H_
