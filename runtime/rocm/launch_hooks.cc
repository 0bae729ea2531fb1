// Wraps the functions that launch kernels. build_defs/recipe.bzl names them to the linker.

#include <hip/hip_runtime_api.h>

#include "kernelgate/runtime/launch_log.h"
#include "kernelgate/runtime/work_hooks.h"

using namespace kernelgate::runtime;  // NOLINT(google-build-using-namespace)

extern "C" {

decltype(hipLaunchKernel) __real_hipLaunchKernel;
hipError_t __real_hipLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block,
                                             void** arguments, unsigned shared_bytes,
                                             hipStream_t stream);

// What <<<...>>> calls.
hipError_t __wrap_hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                  size_t shared_bytes, hipStream_t stream) {
  return QueueWork(KernelLaunch(kernel, grid, block, shared_bytes), stream, [&] {
    return __real_hipLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
  });
}

hipError_t __wrap_hipLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block,
                                             void** arguments, unsigned shared_bytes,
                                             hipStream_t stream) {
  return QueueWork(KernelLaunch(kernel, grid, block, shared_bytes), stream, [&] {
    return __real_hipLaunchCooperativeKernel(kernel, grid, block, arguments, shared_bytes, stream);
  });
}

}  // extern "C"

namespace kernelgate::runtime {

std::optional<KernelFacts> DescribeKernel(const SeenLaunch& launch) {
  hipFuncAttributes attributes = {};
  int blocks = 0;
  if (hipFuncGetAttributes(&attributes, launch.kernel) != hipSuccess ||
      hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, launch.kernel, launch.BlockThreads(),
                                                   launch.dynamic_shared_bytes) != hipSuccess) {
    static_cast<void>(hipGetLastError());
    return std::nullopt;
  }
  const char* symbol = hipKernelNameRefByPtr(launch.kernel, nullptr);
  if (symbol == nullptr) return std::nullopt;
  return KernelFacts{symbol, static_cast<uint32_t>(attributes.numRegs),
                     static_cast<uint32_t>(attributes.localSizeBytes),
                     static_cast<uint32_t>(attributes.sharedSizeBytes),
                     static_cast<uint32_t>(blocks)};
}

}  // namespace kernelgate::runtime
