// Wraps the functions that launch kernels. build_defs/recipe.bzl names them to the linker.

#include <cuda_runtime_api.h>

#include "kernelgate/runtime/launch_log.h"
#include "kernelgate/runtime/work_hooks.h"

using namespace kernelgate::runtime;  // NOLINT(google-build-using-namespace)

// The static runtime's __cudaLaunchKernel calls cudaLaunchKernel, and gold wraps that call too.
static thread_local bool already_noted = false;

extern "C" {

using LaunchFunction = cudaError_t(const void*, dim3, dim3, void**, size_t, cudaStream_t);
LaunchFunction __real_cudaLaunchKernel, __real_cudaLaunchCooperativeKernel;
// What <<<...>>> calls since CUDA 13, with a cudaKernel_t. An older runtime lacks it.
[[gnu::weak]] LaunchFunction __real___cudaLaunchKernel;
decltype(cudaLaunchKernelExC) __real_cudaLaunchKernelExC;

cudaError_t __wrap_cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes, cudaStream_t stream) {
  const auto launch = [&] {
    return __real_cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
  };
  if (already_noted) return launch();
  return QueueWork(KernelLaunch(kernel, grid, block, shared_bytes), stream, launch);
}

cudaError_t __wrap___cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                      size_t shared_bytes, cudaStream_t stream) {
  return QueueWork(KernelLaunch(kernel, grid, block, shared_bytes), stream, [&] {
    already_noted = true;
    const cudaError_t error =
        __real___cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
    already_noted = false;
    return error;
  });
}

cudaError_t __wrap_cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block,
                                               void** arguments, size_t shared_bytes,
                                               cudaStream_t stream) {
  return QueueWork(KernelLaunch(kernel, grid, block, shared_bytes), stream, [&] {
    return __real_cudaLaunchCooperativeKernel(kernel, grid, block, arguments, shared_bytes, stream);
  });
}

cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                       void** arguments) {
  const auto launch = [&] { return __real_cudaLaunchKernelExC(config, kernel, arguments); };
  if (config == nullptr) return launch();
  return QueueWork(
      KernelLaunch(kernel, config->gridDim, config->blockDim, config->dynamicSmemBytes),
      config->stream, launch);
}

}  // extern "C"

namespace kernelgate::runtime {

std::optional<KernelFacts> DescribeKernel([[maybe_unused]] const SeenLaunch& launch) {
#if CUDART_VERSION >= 12030  // the first that gives a kernel's name
  const char* symbol = nullptr;
  cudaFuncAttributes attributes = {};
  int blocks = 0;
  if (cudaFuncGetName(&symbol, launch.kernel) == cudaSuccess &&
      cudaFuncGetAttributes(&attributes, launch.kernel) == cudaSuccess &&
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, launch.kernel, launch.BlockThreads(),
                                                    launch.dynamic_shared_bytes) == cudaSuccess) {
    return KernelFacts{symbol, static_cast<uint32_t>(attributes.numRegs),
                       static_cast<uint32_t>(attributes.localSizeBytes),
                       static_cast<uint32_t>(attributes.sharedSizeBytes),
                       static_cast<uint32_t>(blocks)};
  }
  cudaGetLastError();
#endif
  return std::nullopt;
}

}  // namespace kernelgate::runtime
