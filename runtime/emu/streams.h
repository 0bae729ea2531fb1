// Work is done when it is queued, but streams and events keep the order that a GPU would promise.

#ifndef KERNELGATE_RUNTIME_EMU_STREAMS_H_
#define KERNELGATE_RUNTIME_EMU_STREAMS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "hip/hip_runtime_api.h"
#include "kernelgate/runtime/analysis/vector_clock.h"
#include "kernelgate/runtime/emu/memory.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu::internal {

// The name of a kernel whose launch gives none.
inline constexpr char kKernelByAddress[] = "(given by its address)";

struct Work {
  enum class Kind { kKernel, kCopy, kMemset, kAllocation, kFree, kHostFunction, kCallers };

  Kind kind;
  const char* kernel = nullptr;
  // The device memory of the kinds that have any. A kernel's accesses are in the shadow memory.
  Rows read = {};
  Rows written = {};
  // In logical time.
  uint64_t begin = 0;
  uint64_t end = 0;

  std::string Name() const;
  bool ConflictsWith(Span span, bool writes) const {
    return written.Overlaps(span) || (writes && read.Overlaps(span));
  }
};

// Its times are those at which work began.
using VectorClock = analysis::VectorClock<hipStream_t>;

inline bool launching_graph = false;

// Work and recorded events each advance this by one. It gives the times between events.
inline uint64_t emulated_milliseconds = 0;

// All of these need the device's mutex.

// Replaces hipStreamLegacy and hipStreamPerThread by the streams that they stand for, as the other
// functions need. Returns whether the stream exists.
bool ResolveStream(hipStream_t& stream);
hipStream_t NewStream(unsigned flags);
// The stream's work goes on, and nothing waits for it.
void DestroyStream(hipStream_t stream);
// A blocking stream and the default stream wait for each other.
bool IsBlocking(hipStream_t stream);

// What anything that is now queued on the stream waits for.
const VectorClock& TailOf(hipStream_t stream);
void WaitOnStream(hipStream_t stream, const VectorClock& clock);

// Call them around the work.
const Work& BeginWork(hipStream_t stream, Work work);
void EndWork();

// All that was done before this time is ordered before the work that has begun.
inline uint64_t ordered_before = 0;
// Work on other streams that a GPU may run at the same time as that.
inline bool has_concurrent_work = false;
const std::vector<const Work*>& ConcurrentWork();
const Work* ConcurrentWorkAt(uint64_t time);

// The first kernel, copy or memset that neither the stream nor the host has waited for, or null.
const Work* WorkNotBefore(hipStream_t stream);
// Whether the clock covers work that the host has not waited for.
bool IsPending(const VectorClock& clock);
bool IsIdle();
void WaitOnHost(const VectorClock& clock);
void WaitOnHostForAll();

// Makes one of HIP's calls, whose `body` takes the resolved stream. It takes the mutex itself.
template <class Body>
hipError_t CallOnStream(hipStream_t stream, Body body) {
  return Call([&] { return ResolveStream(stream) ? body(stream) : hipErrorInvalidHandle; });
}

// Work is not ready when it is first asked for, so a host that ignores the answer has not waited.
hipError_t Query(const VectorClock& clock, bool& queried);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_STREAMS_H_
