// runtime/BUILD lists the functions that are wrapped here; CMake finds them in this file.

#include <hip/hip_runtime_api.h>

#include "kernelgate/runtime/allocation_log.h"
#include "kernelgate/runtime/launch_log.h"

using kernelgate::runtime::AllocationLog;
using kernelgate::runtime::NoteLaunch;

static hipError_t Logged(hipError_t error, void* const* pointer, size_t bytes) {
  if (error == hipSuccess) AllocationLog::Get().NoteAllocation(*pointer, bytes);
  return error;
}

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
  NoteLaunch(kernel, grid, block, shared_bytes);
  return __real_hipLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

hipError_t __wrap_hipLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block,
                                             void** arguments, unsigned shared_bytes,
                                             hipStream_t stream) {
  NoteLaunch(kernel, grid, block, shared_bytes);
  return __real_hipLaunchCooperativeKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

hipError_t __wrap_hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  NoteLaunch({.operation = "memset"});
  return __real_hipMemsetAsync(to, value, bytes, stream);
}

hipError_t __wrap_hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                 hipStream_t stream) {
  NoteLaunch({.operation = "memcpy"});
  return __real_hipMemcpyAsync(to, from, bytes, kind, stream);
}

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
