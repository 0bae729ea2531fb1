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
  // Blocks per cluster; a divisor of `blocks`.
  int cluster_size = 1;
  // Lets the kernel start while the one before it on the stream is ending, which hides a
  // microsecond or two on sm_90. Every block must then call AwaitPreviousKernel() before it touches
  // global memory.
  bool starts_early = false;
};

KERNELGATE_DEVICE void AwaitPreviousKernel() {
#if KERNELGATE_SM >= 90
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Once every block has called this, or ended, a kernel that starts early may do so.
KERNELGATE_DEVICE void AdmitNextKernel() {
#if KERNELGATE_SM >= 90
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class... Parameters>
LaunchStatus Launch(void (*kernel)(Parameters...), const Grid& grid, Stream stream,
                    const Parameters&... arguments) {
  // AMD's limit, which is the tighter one. Every back end keeps to it, so that all refuse alike.
  if (grid.blocks > UINT32_MAX / grid.threads) {
    return LaunchStatus::Unsupported("the problem needs a grid of 2^32 threads or more");
  }
  const dim3 blocks(static_cast<unsigned>(grid.blocks));
  const dim3 threads(grid.threads);
  hipStream_t queue = stream;
#if !defined(KERNELGATE_ROCM)
  constexpr int kSharedBytesWithoutAsking = 48 * 1024;
  if (grid.shared_bytes > kSharedBytesWithoutAsking) {
    // Always the same value, so that launches from several host threads cannot undo each other's.
    const auto most = static_cast<int>(CurrentLaunchTarget().max_shared_bytes);
    if (hipFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                            hipFuncAttributeMaxDynamicSharedMemorySize, most) != hipSuccess) {
      return LastLaunchStatus();
    }
  }
#endif
#if defined(KERNELGATE_CUDA)
  // Only code compiled for sm_90 has the instruction that waits.
  cudaFuncAttributes compiled = {};
  const bool early = grid.starts_early && cudaFuncGetAttributes(&compiled, kernel) == cudaSuccess &&
                     compiled.ptxVersion >= 90;
  if (grid.cluster_size > 1 || early) {
    constexpr int kClusterSizeWithoutAsking = 8;
    if (grid.cluster_size > kClusterSizeWithoutAsking &&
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
