// HIP's device calls.

#include "kernelgate/runtime/emu/machine.h"

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "hip/hip_runtime_api.h"
#include "kernelgate/runtime/emu/intrinsics.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu {
namespace {

thread_local int current_device = 0;

bool IsDevice(int ordinal) { return ordinal >= 0 && ordinal < kDeviceCount; }

}  // namespace

const DeviceModel& CurrentDevice() { return kDevices[current_device]; }

int Architecture() { return CurrentDevice().target.architecture; }

WorkCounts ReadCounts() {
  const std::lock_guard lock(internal::device_mutex);
  return internal::counts;
}

void SetRequestCounting(bool on) {
  const std::lock_guard lock(internal::device_mutex);
  internal::counts_requests = on;
}

void SetSchedule(Schedule order) {
  const std::lock_guard lock(internal::device_mutex);
  internal::order = order;
}

}  // namespace kernelgate::emu

namespace emu = kernelgate::emu;
using emu::internal::Record;

hipError_t hipGetDeviceCount(int* count) {
  *count = emu::kDeviceCount;
  return hipSuccess;
}

hipError_t hipGetDevice(int* device) {
  *device = emu::current_device;
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  if (!emu::IsDevice(device)) return Record(hipErrorInvalidDevice);
  emu::current_device = device;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  if (!emu::IsDevice(device)) return Record(hipErrorInvalidDevice);
  const emu::DeviceModel& model = emu::kDevices[device];
  std::snprintf(properties->name, sizeof(properties->name), "%s", model.description);
  properties->totalGlobalMem = emu::kMemoryBytes;
  properties->sharedMemPerBlock = model.default_shared_bytes;
  properties->warpSize = model.target.wave_size;
  properties->maxThreadsPerBlock = emu::kMaxBlockThreads;
  std::copy_n(emu::kMaxBlockSize, 3, properties->maxThreadsDim);
  std::copy_n(emu::kMaxGridSize, 3, properties->maxGridSize);
  properties->multiProcessorCount = model.target.compute_units;
  properties->l2CacheSize = emu::kCacheBytes;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  hipDeviceProp_t properties;
  if (const hipError_t error = hipGetDeviceProperties(&properties, device)) return error;
  switch (attribute) {
    case hipDeviceAttributeMaxThreadsPerBlock:
      *value = properties.maxThreadsPerBlock;
      return hipSuccess;
    case hipDeviceAttributeWarpSize:
      *value = properties.warpSize;
      return hipSuccess;
    case hipDeviceAttributeMultiprocessorCount:
      *value = properties.multiProcessorCount;
      return hipSuccess;
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
      *value = static_cast<int>(properties.sharedMemPerBlock);
      return hipSuccess;
    case hipDeviceAttributeL2CacheSize:
      *value = properties.l2CacheSize;
      return hipSuccess;
  }
  return Record(hipErrorInvalidValue);
}
