// runtime/BUILD lists the functions that are wrapped here; CMake finds them in this file.

#include <hip/hip_runtime_api.h>

#include "kernelgate/runtime/launch_log.h"
#include "kernelgate/runtime/work_hooks.h"

using namespace kernelgate::runtime;  // NOLINT(google-build-using-namespace)

extern "C" {

decltype(hipLaunchKernel) __real_hipLaunchKernel;
decltype(hipMemsetAsync) __real_hipMemsetAsync;
decltype(hipMemcpyAsync) __real_hipMemcpyAsync;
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

hipError_t __wrap_hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return QueueWork({.operation = "memset"}, stream,
                   [&] { return __real_hipMemsetAsync(to, value, bytes, stream); });
}

hipError_t __wrap_hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                 hipStream_t stream) {
  return QueueWork({.operation = "memcpy"}, stream,
                   [&] { return __real_hipMemcpyAsync(to, from, bytes, kind, stream); });
}

hipError_t __real_hipStreamCreate(hipStream_t* stream);
hipError_t __wrap_hipStreamCreate(hipStream_t* stream) {
  return Created(__real_hipStreamCreate(stream), stream);
}

hipError_t __real_hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags);
hipError_t __wrap_hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return Created(__real_hipStreamCreateWithFlags(stream, flags), stream);
}

hipError_t __real_hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority);
hipError_t __wrap_hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return Created(__real_hipStreamCreateWithPriority(stream, flags, priority), stream);
}

hipError_t __real_hipStreamDestroy(hipStream_t stream);
hipError_t __wrap_hipStreamDestroy(hipStream_t stream) {
  NoteStreamDestroyed(stream);
  return __real_hipStreamDestroy(stream);
}

hipError_t __real_hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags);
hipError_t __wrap_hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  return Waited(__real_hipStreamWaitEvent(stream, event, flags), stream);
}

hipError_t __real_hipGetLastError();
hipError_t __wrap_hipGetLastError() { return Fetched(__real_hipGetLastError()); }

hipError_t __real_hipMalloc(void** pointer, size_t bytes);
hipError_t __wrap_hipMalloc(void** pointer, size_t bytes) {
  return Logged(__real_hipMalloc(pointer, bytes), pointer, bytes);
}

hipError_t __real_hipMallocManaged(void** pointer, size_t bytes, unsigned flags);
hipError_t __wrap_hipMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return Logged(__real_hipMallocManaged(pointer, bytes, flags), pointer, bytes);
}

hipError_t __real_hipMallocAsync(void** pointer, size_t bytes, hipStream_t stream);
hipError_t __wrap_hipMallocAsync(void** pointer, size_t bytes, hipStream_t stream) {
  return Logged(__real_hipMallocAsync(pointer, bytes, stream), pointer, bytes);
}

hipError_t __real_hipFree(void* pointer);
hipError_t __wrap_hipFree(void* pointer) {
  AllocationLog::Get().NoteFree(pointer);
  return __real_hipFree(pointer);
}

hipError_t __real_hipFreeAsync(void* pointer, hipStream_t stream);
hipError_t __wrap_hipFreeAsync(void* pointer, hipStream_t stream) {
  AllocationLog::Get().NoteFree(pointer);
  return __real_hipFreeAsync(pointer, stream);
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
