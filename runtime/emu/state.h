// What the parts of the emulator share.

#ifndef KERNELGATE_RUNTIME_EMU_STATE_H_
#define KERNELGATE_RUNTIME_EMU_STATE_H_

#include <functional>
#include <mutex>
#include <vector>

#include "hip/hip_runtime_api.h"
#include "kernelgate/runtime/emu/machine.h"

namespace kernelgate::emu::internal {

// Held throughout a launch, and by every call that touches memory or the variables below.
inline std::mutex device_mutex;
inline WorkCounts counts;
inline Schedule order = Schedule::kForward;
inline bool counts_requests = false;
// Whether this launch keeps histories of its accesses, and whether a race in them is a fault.
inline bool checks_races = true;
inline bool reports_races = true;

// While a thread captures a graph, its launches, copies and fills are listed here and not run.
struct Capture {
  std::vector<std::function<void(hipStream_t)>> calls;
  // A GPU refuses this.
  bool waited = false;
};
inline thread_local Capture* capture = nullptr;

// Keeps an error for hipGetLastError, and returns it.
hipError_t Record(hipError_t error);

// A fault waits for the next synchronizing call. Until then, launches do nothing.
void SetPendingFault(hipError_t error, const char* message);
bool HasPendingFault();
hipError_t TakePendingFault();

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_STATE_H_
