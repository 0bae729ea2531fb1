// HIP's error reporting: the last error of each thread, and faults that wait for a synchronization.

#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "hip/hip_runtime_api.h"
#include "kernelgate/runtime/emu/call_watch.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu::internal {
namespace {

thread_local hipError_t last_error = hipSuccess;

bool fault_pending = false;
hipError_t fault_error = hipSuccess;
const char* fault_message = nullptr;

struct ErrorText {
  hipError_t error;
  const char* name;
  const char* description;
};

constexpr ErrorText kErrors[] = {
    {hipSuccess, "hipSuccess", "no error"},
    {hipErrorInvalidValue, "hipErrorInvalidValue", "invalid argument"},
    {hipErrorOutOfMemory, "hipErrorOutOfMemory", "out of memory"},
    {hipErrorInvalidConfiguration, "hipErrorInvalidConfiguration",
     "invalid configuration: the grid or the block is empty or too large"},
    {hipErrorInsufficientDriver, "hipErrorInsufficientDriver", "the driver is too old"},
    {hipErrorNoDevice, "hipErrorNoDevice", "no device"},
    {hipErrorInvalidDevice, "hipErrorInvalidDevice", "invalid device ordinal"},
    {hipErrorNotReady, "hipErrorNotReady", "not ready"},
    {hipErrorIllegalAddress, "hipErrorIllegalAddress", "illegal memory access"},
    {hipErrorLaunchOutOfResources, "hipErrorLaunchOutOfResources",
     "more dynamic shared memory than the device or hipFuncSetAttribute allows"},
    {hipErrorLaunchFailure, "hipErrorLaunchFailure", "launch failure"},
    {hipErrorNotSupported, "hipErrorNotSupported", "not supported by the emulator"},
};

ErrorText TextOf(hipError_t error) {
  for (const ErrorText& text : kErrors) {
    if (text.error == error) return text;
  }
  return {error, "hipErrorUnknown", "unknown error"};
}

}  // namespace

hipError_t Record(hipError_t error) {
  if (error != hipSuccess) last_error = error;
  return error;
}

void SetPendingFault(hipError_t error, const char* message) {
  // Callers of hipGetErrorString may keep its result for ever.
  static auto& messages = *new std::set<std::string>;
  fault_pending = true;
  fault_error = error;
  fault_message = messages.emplace(message).first->c_str();
}

bool HasPendingFault() { return fault_pending; }

hipError_t TakePendingFault() {
  return std::exchange(fault_pending, false) ? fault_error : hipSuccess;
}

}  // namespace kernelgate::emu::internal

namespace internal = kernelgate::emu::internal;

hipError_t hipGetLastError() {
  if (internal::last_error != hipSuccess && internal::call_watch != nullptr) {
    internal::call_watch->failed_launch.clear();
  }
  return std::exchange(internal::last_error, hipSuccess);
}

hipError_t hipPeekAtLastError() { return internal::last_error; }
const char* hipGetErrorName(hipError_t error) { return internal::TextOf(error).name; }

const char* hipGetErrorString(hipError_t error) {
  const std::lock_guard lock(internal::device_mutex);
  if (error != hipSuccess && error == internal::fault_error) return internal::fault_message;
  return internal::TextOf(error).description;
}
