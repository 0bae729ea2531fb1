// Launches a kernel on a one-dimensional grid, on any back end.

#ifndef KERNELGATE_RUNTIME_KERNEL_GRID_H_
#define KERNELGATE_RUNTIME_KERNEL_GRID_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/target.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::device {

struct Grid {
  int64_t blocks = 0;
  int threads = 0;
  int shared_bytes = 0;
  // The number of blocks per cluster must divide `blocks`.
  int cluster_size = 1;
  // Programmatic dependent launch lets the kernel start while the previous one on the stream is
  // ending, which hides a microsecond or two on sm_90. Every block must then call
  // GridDependencySync() before it touches global memory.
  bool dependent_launch = false;
};

// Waits until the previous kernel on the stream has ended and its writes are visible.
KERNELGATE_DEVICE void GridDependencySync() {
#if KERNELGATE_SM >= 90
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Once every block has called this, or ended, the next kernel may start if it is a dependent
// launch.
KERNELGATE_DEVICE void LaunchDependentGrids() {
#if KERNELGATE_SM >= 90
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class... Parameters>
LaunchStatus Launch(void (*kernel)(Parameters...), const Grid& grid, Stream stream,
                    const Parameters&... arguments) {
  // This is AMD's limit, which is tighter than NVIDIA's. Every back end applies it, so that all
  // refuse the same problems.
  if (grid.blocks > UINT32_MAX / grid.threads) {
    return LaunchStatus::Unsupported("the problem needs a grid of 2^32 threads or more");
  }
  const dim3 blocks(static_cast<unsigned>(grid.blocks));
  const dim3 threads(grid.threads);
  hipStream_t queue = stream;
#if !defined(KERNELGATE_ROCM)
  constexpr int kDefaultMaxSharedBytes = 48 * 1024;
  if (grid.shared_bytes > kDefaultMaxSharedBytes) {
    // The limit is always set to the same value, so that launches from several host threads cannot
    // undo each other's.
    const auto limit = static_cast<int>(CurrentLaunchTarget().max_shared_bytes);
    if (hipFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                            hipFuncAttributeMaxDynamicSharedMemorySize, limit) != hipSuccess) {
      return LastLaunchStatus();
    }
  }
#endif
#if defined(KERNELGATE_CUDA)
  // Only code compiled for sm_90 or later has griddepcontrol.wait.
  cudaFuncAttributes compiled = {};
  const bool early = grid.dependent_launch &&
                     cudaFuncGetAttributes(&compiled, kernel) == cudaSuccess &&
                     compiled.ptxVersion >= 90;
  if (grid.cluster_size > 1 || early) {
    constexpr int kMaxPortableClusterSize = 8;
    if (grid.cluster_size > kMaxPortableClusterSize &&
        cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1) !=
            cudaSuccess) {
      return LastLaunchStatus();
    }
    cudaLaunchAttribute attributes[2] = {};
    attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[0].val.programmaticStreamSerializationAllowed = early;
    attributes[1].id = cudaLaunchAttributeClusterDimension;
    attributes[1].val.clusterDim = {static_cast<unsigned>(grid.cluster_size), 1, 1};
    const cudaLaunchConfig_t config = {blocks, threads,    static_cast<size_t>(grid.shared_bytes),
                                       queue,  attributes, grid.cluster_size > 1 ? 2u : 1u};
    cudaLaunchKernelEx(&config, kernel, arguments...);
    return LastLaunchStatus();
  }
#endif
  hipLaunchKernelGGL(kernel, blocks, threads, grid.shared_bytes, queue, arguments...);
  return LastLaunchStatus();
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_GRID_H_
