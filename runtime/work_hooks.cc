// Wraps the functions that CUDA and HIP declare alike. build_defs/recipe.bzl names them to the
// linker, and each back end's launch_hooks.cc wraps the launch functions, which differ.

#if !defined(KERNELGATE_EMU)

#include "kernelgate/runtime/work_hooks.h"

#include "kernelgate/runtime/allocation_log.h"

#if defined(KERNELGATE_CUDA)
#define KG_REAL(name) __real_cuda##name
#define KG_WRAP(name) __wrap_cuda##name
#else
#define KG_REAL(name) __real_hip##name
#define KG_WRAP(name) __wrap_hip##name
#endif

// Declares the runtime's own function, and starts the definition of its wrapper.
#define KG_HOOK(name, ...)                          \
  extern "C" hipError_t KG_REAL(name)(__VA_ARGS__); \
  extern "C" hipError_t KG_WRAP(name)(__VA_ARGS__)

namespace kernelgate::runtime {

static hipError_t Logged(hipError_t error, void* const* pointer, size_t bytes) {
  if (error == hipSuccess) AllocationLog::Get().NoteAllocation(*pointer, bytes);
  return error;
}

KG_HOOK(MemsetAsync, void* to, int value, size_t bytes, hipStream_t stream) {
  return QueueWork({.operation = "memset"}, stream,
                   [&] { return KG_REAL(MemsetAsync)(to, value, bytes, stream); });
}

KG_HOOK(MemcpyAsync, void* to, const void* from, size_t bytes, hipMemcpyKind kind,
        hipStream_t stream) {
  return QueueWork({.operation = "memcpy"}, stream,
                   [&] { return KG_REAL(MemcpyAsync)(to, from, bytes, kind, stream); });
}

KG_HOOK(StreamCreate, hipStream_t* stream) {
  return Created(KG_REAL(StreamCreate)(stream), stream);
}

KG_HOOK(StreamCreateWithFlags, hipStream_t* stream, unsigned flags) {
  return Created(KG_REAL(StreamCreateWithFlags)(stream, flags), stream);
}

KG_HOOK(StreamCreateWithPriority, hipStream_t* stream, unsigned flags, int priority) {
  return Created(KG_REAL(StreamCreateWithPriority)(stream, flags, priority), stream);
}

KG_HOOK(StreamDestroy, hipStream_t stream) {
  NoteStreamDestroyed(stream);
  return KG_REAL(StreamDestroy)(stream);
}

KG_HOOK(StreamWaitEvent, hipStream_t stream, hipEvent_t event, unsigned flags) {
  return Waited(KG_REAL(StreamWaitEvent)(stream, event, flags), stream);
}

KG_HOOK(GetLastError) { return Fetched(KG_REAL(GetLastError)()); }

KG_HOOK(Malloc, void** pointer, size_t bytes) {
  return Logged(KG_REAL(Malloc)(pointer, bytes), pointer, bytes);
}

KG_HOOK(MallocManaged, void** pointer, size_t bytes, unsigned flags) {
  return Logged(KG_REAL(MallocManaged)(pointer, bytes, flags), pointer, bytes);
}

KG_HOOK(MallocAsync, void** pointer, size_t bytes, hipStream_t stream) {
  return Logged(KG_REAL(MallocAsync)(pointer, bytes, stream), pointer, bytes);
}

KG_HOOK(Free, void* pointer) {
  AllocationLog::Get().NoteFree(pointer);
  return KG_REAL(Free)(pointer);
}

KG_HOOK(FreeAsync, void* pointer, hipStream_t stream) {
  AllocationLog::Get().NoteFree(pointer);
  return KG_REAL(FreeAsync)(pointer, stream);
}

}  // namespace kernelgate::runtime

#endif
