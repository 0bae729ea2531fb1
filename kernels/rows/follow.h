// Launches a short kernel that reads what the one before it wrote. On sm_90 it starts while that
// one still runs, which hides its launch.
#ifndef KERNELGATE_KERNELS_ROWS_FOLLOW_H_
#define KERNELGATE_KERNELS_ROWS_FOLLOW_H_

#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::rows {

// The first kernel calls this as it starts.
KERNELGATE_DEVICE void AdmitFollower() {
#if KERNELGATE_SM >= 90
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The second calls this before it touches memory.
KERNELGATE_DEVICE void AwaitLeader() {
#if KERNELGATE_SM >= 90
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// The grid has no clusters, and no more shared memory than a kernel gets without asking.
template <class... Parameters>
LaunchStatus LaunchFollower(void (*kernel)(Parameters...), const device::Grid& grid, Stream stream,
                            const Parameters&... arguments) {
#if defined(KERNELGATE_CUDA)
  // Only the chips that are given clusters run code that has the two instructions.
  if (CurrentLaunchTarget().max_cluster_size > 1) {
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {dim3(static_cast<unsigned>(grid.blocks)),
                                       dim3(grid.threads),
                                       static_cast<size_t>(grid.shared_bytes),
                                       stream,
                                       &early,
                                       1};
    cudaLaunchKernelEx(&config, kernel, arguments...);
    return LastLaunchStatus();
  }
#endif
  return device::Launch(kernel, grid, stream, arguments...);
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_FOLLOW_H_
