// runtime/BUILD lists the functions that are wrapped here; CMake finds them in this file.

#include <cuda_runtime_api.h>

#include "kernelgate/runtime/allocation_log.h"
#include "kernelgate/runtime/launch_log.h"

using kernelgate::runtime::AllocationLog;
using kernelgate::runtime::NoteLaunch;

// The static runtime's __cudaLaunchKernel calls cudaLaunchKernel, and gold wraps that call too.
static thread_local bool already_noted = false;

static cudaError_t Logged(cudaError_t error, void* const* pointer, size_t bytes) {
  if (error == cudaSuccess) AllocationLog::Get().NoteAllocation(*pointer, bytes);
  return error;
}

extern "C" {

decltype(cudaLaunchKernel) __real_cudaLaunchKernel, __real_cudaLaunchCooperativeKernel;
// What <<<...>>> calls since CUDA 13, with a cudaKernel_t. An older runtime lacks it.
[[gnu::weak]] decltype(cudaLaunchKernel) __real___cudaLaunchKernel;
decltype(cudaLaunchKernelExC) __real_cudaLaunchKernelExC;
decltype(cudaMemsetAsync) __real_cudaMemsetAsync;
decltype(cudaMemcpyAsync) __real_cudaMemcpyAsync;

cudaError_t __wrap_cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes, cudaStream_t stream) {
  if (!already_noted) NoteLaunch(kernel, grid, block, shared_bytes);
  return __real_cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t __wrap___cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                      size_t shared_bytes, cudaStream_t stream) {
  NoteLaunch(kernel, grid, block, shared_bytes);
  already_noted = true;
  const cudaError_t error =
      __real___cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
  already_noted = false;
  return error;
}

cudaError_t __wrap_cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block,
                                               void** arguments, size_t shared_bytes,
                                               cudaStream_t stream) {
  NoteLaunch(kernel, grid, block, shared_bytes);
  return __real_cudaLaunchCooperativeKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                       void** arguments) {
  if (config != nullptr) {
    NoteLaunch(kernel, config->gridDim, config->blockDim, config->dynamicSmemBytes);
  }
  return __real_cudaLaunchKernelExC(config, kernel, arguments);
}

cudaError_t __wrap_cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  NoteLaunch({.operation = "memset"});
  return __real_cudaMemsetAsync(to, value, bytes, stream);
}

cudaError_t __wrap_cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream) {
  NoteLaunch({.operation = "memcpy"});
  return __real_cudaMemcpyAsync(to, from, bytes, kind, stream);
}

cudaError_t __real_cudaMalloc(void** pointer, size_t bytes);
cudaError_t __wrap_cudaMalloc(void** pointer, size_t bytes) {
  return Logged(__real_cudaMalloc(pointer, bytes), pointer, bytes);
}

cudaError_t __real_cudaMallocManaged(void** pointer, size_t bytes, unsigned flags);
cudaError_t __wrap_cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return Logged(__real_cudaMallocManaged(pointer, bytes, flags), pointer, bytes);
}

cudaError_t __real_cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream);
cudaError_t __wrap_cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return Logged(__real_cudaMallocAsync(pointer, bytes, stream), pointer, bytes);
}

cudaError_t __real_cudaFree(void* pointer);
cudaError_t __wrap_cudaFree(void* pointer) {
  AllocationLog::Get().NoteFree(pointer);
  return __real_cudaFree(pointer);
}

cudaError_t __real_cudaFreeAsync(void* pointer, cudaStream_t stream);
cudaError_t __wrap_cudaFreeAsync(void* pointer, cudaStream_t stream) {
  AllocationLog::Get().NoteFree(pointer);
  return __real_cudaFreeAsync(pointer, stream);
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
