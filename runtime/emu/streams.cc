// HIP's stream and event calls.

#include "kernelgate/runtime/emu/streams.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "kernelgate/runtime/emu/clock.h"
#include "kernelgate/runtime/emu/pinned_copies.h"
#include "kernelgate/runtime/emu/shadow.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu::internal {
namespace {

// For each stream, when the last work began that is known to come first.
using VectorClock = std::map<hipStream_t, uint64_t>;

struct Queue {
  // A blocking stream and the default stream wait for each other.
  bool blocking = true;
  bool destroyed = false;
  bool queried = false;
  VectorClock clock = {};
  // The host has not waited for these.
  std::deque<Work> pending = {};
};

struct Streams {
  std::map<hipStream_t, Queue> queues = {{nullptr, {}}};
  uintptr_t created = 0;
  Work* running = nullptr;
  std::vector<const Work*> concurrent;
};

// Never destroyed: static objects may launch late.
Streams& TheStreams() {
  static auto& streams = *new Streams;
  return streams;
}

Queue* QueueOf(hipStream_t stream) {
  const auto found = TheStreams().queues.find(stream);
  return found == TheStreams().queues.end() || found->second.destroyed ? nullptr : &found->second;
}

void Merge(const VectorClock& from, VectorClock& into) {
  for (const auto& [stream, time] : from) into[stream] = std::max(into[stream], time);
}

// What anything that is now queued on the stream waits for.
VectorClock& TailOf(hipStream_t stream) {
  Queue& queue = TheStreams().queues.at(stream);
  for (const auto& [handle, other] : TheStreams().queues) {
    const bool waits = stream == nullptr ? other.blocking : queue.blocking && handle == nullptr;
    if (waits && handle != stream) Merge(other.clock, queue.clock);
  }
  return queue.clock;
}

auto FirstAfter(const VectorClock& clock, hipStream_t stream, std::deque<Work>& pending) {
  const auto known = clock.find(stream);
  if (known == clock.end()) return pending.begin();
  return std::ranges::upper_bound(pending, known->second, {}, &Work::begin);
}

std::vector<const Work*> WorkAfter(const VectorClock& clock) {
  std::vector<const Work*> later;
  for (auto& [stream, queue] : TheStreams().queues) {
    std::for_each(FirstAfter(clock, stream, queue.pending), queue.pending.end(),
                  [&](const Work& work) { later.push_back(&work); });
  }
  std::ranges::sort(later, {}, &Work::begin);
  return later;
}

// With null, the host has waited for everything.
void Retire(const VectorClock* clock) {
  Streams& streams = TheStreams();
  bool idle = true;
  for (auto& [stream, queue] : streams.queues) {
    auto& pending = queue.pending;
    pending.erase(pending.begin(), clock ? FirstAfter(*clock, stream, pending) : pending.end());
    idle &= pending.empty();
  }
  RetirePinnedCopies([&](uint64_t begin) {
    return std::ranges::any_of(streams.queues, [&](const auto& entry) {
      return std::ranges::binary_search(entry.second.pending, begin, {}, &Work::begin);
    });
  });
  if (!idle) return;
  std::erase_if(streams.queues, [](const auto& entry) { return entry.second.destroyed; });
  for (auto& [stream, queue] : streams.queues) queue.clock.clear();
  ClearShadow();
}

// Work is not ready when it is first asked for, so a host that ignores the answer has not waited.
bool IsFirstQuery(const VectorClock& clock, bool& queried) {
  const bool is_pending = std::ranges::any_of(TheStreams().queues, [&](auto& entry) {
    std::deque<Work>& pending = entry.second.pending;
    return FirstAfter(clock, entry.first, pending) != pending.begin();
  });
  return is_pending && !std::exchange(queried, true);
}

// Every call that waits also reports a kernel's fault.
template <class Wait>
hipError_t Synchronize(Wait wait) {
  if (capture != nullptr) {
    capture->waited = true;
    return Record(hipErrorNotSupported);
  }
  const std::lock_guard lock(device_mutex);
  return Record(wait() ? TakePendingFault() : hipErrorInvalidValue);
}

}  // namespace

std::string Work::Name() const {
  return kind == Kind::kKernel ? std::string("kernel ") + kernel
         : kind == Kind::kCopy ? "a copy"
                               : "a memset";
}

const Work* BeginWork(hipStream_t stream, Work work) {
  Queue* queue = QueueOf(stream);
  if (queue == nullptr) return nullptr;
  ShowDeviceView();
  queue->queried = false;
  Streams& streams = TheStreams();
  work.begin = work.end = ++now;
  streams.concurrent = WorkAfter(TailOf(stream));
  has_concurrent_work = !streams.concurrent.empty();
  ordered_before = has_concurrent_work ? streams.concurrent.front()->begin : work.begin;
  queue->clock[stream] = work.begin;
  return streams.running = &queue->pending.emplace_back(work);
}

void EndWork() {
  TheStreams().running->end = now;
  ShowHostView();
}

const std::vector<const Work*>& ConcurrentWork() { return TheStreams().concurrent; }

const Work* ConcurrentWorkAt(uint64_t time) {
  const auto found = std::ranges::lower_bound(ConcurrentWork(), time, {}, &Work::end);
  return found != ConcurrentWork().end() && (*found)->begin <= time ? *found : nullptr;
}

const Work* WorkNotBefore(hipStream_t stream) {
  const std::vector<const Work*> later = WorkAfter(TailOf(stream));
  return later.empty() ? nullptr : later.front();
}

void WaitOnHost(hipStream_t stream) { Retire(&TailOf(stream)); }
void WaitOnHostForAll() { Retire(nullptr); }

}  // namespace kernelgate::emu::internal

using namespace kernelgate::emu::internal;  // NOLINT(google-build-using-namespace)

struct ihipEvent_t {
  VectorClock clock;
  bool queried = false;
};

hipError_t hipDeviceSynchronize() {
  return Synchronize([] {
    WaitOnHostForAll();
    return true;
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  const std::lock_guard lock(device_mutex);
  // A handle is never used again, so that a destroyed stream is not taken for a new one.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  *stream = reinterpret_cast<hipStream_t>(++TheStreams().created * alignof(std::max_align_t));
  TheStreams().queues[*stream].blocking = (flags & hipStreamNonBlocking) == 0;
  return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t* stream) {
  return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

// The stream's work goes on, and nothing waits for it.
hipError_t hipStreamDestroy(hipStream_t stream) {
  const std::lock_guard lock(device_mutex);
  Queue* queue = stream == nullptr ? nullptr : QueueOf(stream);
  if (queue == nullptr) return Record(hipErrorInvalidValue);
  queue->destroyed = true;
  return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return Synchronize([&] {
    const bool exists = QueueOf(stream) != nullptr;
    if (exists) WaitOnHost(stream);
    return exists;
  });
}

// A graph's replay runs on one stream, so it needs no events.
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) {
  const std::lock_guard lock(device_mutex);
  if (QueueOf(stream) == nullptr || event == nullptr) return Record(hipErrorInvalidValue);
  if (capture == nullptr) Merge(event->clock, TailOf(stream));
  return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  *event = new ihipEvent_t;
  return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t* event) {
  return hipEventCreateWithFlags(event, hipEventDefault);
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  const std::lock_guard lock(device_mutex);
  if (QueueOf(stream) == nullptr || event == nullptr) return Record(hipErrorInvalidValue);
  if (capture == nullptr) *event = {TailOf(stream)};
  return hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return Synchronize([&] {
    if (event != nullptr) Retire(&event->clock);
    return event != nullptr;
  });
}

hipError_t hipStreamQuery(hipStream_t stream) {
  if (const std::lock_guard lock(device_mutex); Queue* queue = QueueOf(stream)) {
    if (IsFirstQuery(queue->clock, queue->queried)) return hipErrorNotReady;
  }
  return hipStreamSynchronize(stream);
}

hipError_t hipEventQuery(hipEvent_t event) {
  if (const std::lock_guard lock(device_mutex); event != nullptr) {
    if (IsFirstQuery(event->clock, event->queried)) return hipErrorNotReady;
  }
  return hipEventSynchronize(event);
}

hipError_t hipEventElapsedTime(float* /*milliseconds*/, hipEvent_t /*start*/, hipEvent_t /*stop*/) {
  return Record(hipErrorNotSupported);
}
