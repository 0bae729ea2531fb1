// Work is done when it is queued, but streams and events keep the order that a GPU would promise.

#ifndef KERNELGATE_RUNTIME_EMU_STREAMS_H_
#define KERNELGATE_RUNTIME_EMU_STREAMS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "hip/hip_runtime_api.h"
#include "kernelgate/runtime/emu/memory.h"

namespace kernelgate::emu::internal {

struct Work {
  enum class Kind { kKernel, kCopy, kMemset, kCallers };

  Kind kind;
  const char* kernel = nullptr;
  // The device memory of a copy or a memset. A kernel's accesses are in the shadow memory.
  Span read = {};
  Span written = {};
  // In logical time.
  uint64_t begin = 0;
  uint64_t end = 0;

  std::string Name() const;
  bool ConflictsWith(Span span, bool writes) const {
    return span.Overlaps(written) || (writes && span.Overlaps(read));
  }
};

// All of these need the device's mutex.

// Call them around the work. Null if there is no such stream.
const Work* BeginWork(hipStream_t stream, Work work);
void EndWork();

// All that was done before this time is ordered before the work that has begun.
inline uint64_t ordered_before = 0;
// Work on other streams that a GPU may run at the same time as that.
inline bool has_concurrent_work = false;
const std::vector<const Work*>& ConcurrentWork();
const Work* ConcurrentWorkAt(uint64_t time);

// The first work that neither the stream nor the host has waited for, or null.
const Work* WorkNotBefore(hipStream_t stream);
void WaitOnHost(hipStream_t stream);
void WaitOnHostForAll();

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_STREAMS_H_
