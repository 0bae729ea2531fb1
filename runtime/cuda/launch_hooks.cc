// runtime/BUILD lists the functions that are wrapped here; CMake finds them in this file.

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
decltype(cudaMemsetAsync) __real_cudaMemsetAsync;
decltype(cudaMemcpyAsync) __real_cudaMemcpyAsync;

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

cudaError_t __wrap_cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return QueueWork({.operation = "memset"}, stream,
                   [&] { return __real_cudaMemsetAsync(to, value, bytes, stream); });
}

cudaError_t __wrap_cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream) {
  return QueueWork({.operation = "memcpy"}, stream,
                   [&] { return __real_cudaMemcpyAsync(to, from, bytes, kind, stream); });
}

cudaError_t __real_cudaStreamCreate(cudaStream_t* stream);
cudaError_t __wrap_cudaStreamCreate(cudaStream_t* stream) {
  return Created(__real_cudaStreamCreate(stream), stream);
}

cudaError_t __real_cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t __wrap_cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return Created(__real_cudaStreamCreateWithFlags(stream, flags), stream);
}

cudaError_t __real_cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority);
cudaError_t __wrap_cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags,
                                                int priority) {
  return Created(__real_cudaStreamCreateWithPriority(stream, flags, priority), stream);
}

cudaError_t __real_cudaStreamDestroy(cudaStream_t stream);
cudaError_t __wrap_cudaStreamDestroy(cudaStream_t stream) {
  NoteStreamDestroyed(stream);
  return __real_cudaStreamDestroy(stream);
}

cudaError_t __real_cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t __wrap_cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return Waited(__real_cudaStreamWaitEvent(stream, event, flags), stream);
}

cudaError_t __real_cudaGetLastError();
cudaError_t __wrap_cudaGetLastError() { return Fetched(__real_cudaGetLastError()); }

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
