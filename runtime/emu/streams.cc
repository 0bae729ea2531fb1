// HIP's stream calls.

#include "kernelgate/runtime/emu/streams.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "kernelgate/runtime/emu/capture.h"
#include "kernelgate/runtime/emu/clock.h"
#include "kernelgate/runtime/emu/happens_before.h"
#include "kernelgate/runtime/emu/pinned_copies.h"
#include "kernelgate/runtime/emu/shadow.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu::internal {
namespace {

struct Queue {
  unsigned flags = hipStreamDefault;
  int priority = 0;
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

Queue& QueueOf(hipStream_t stream) { return TheStreams().queues.at(stream); }

auto FirstAfter(const VectorClock& clock, hipStream_t stream, std::deque<Work>& pending) {
  return std::ranges::upper_bound(pending, clock.TimeOf(stream), {}, &Work::begin);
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
  for (auto& [stream, queue] : streams.queues) queue.clock = {};
  ClearShadow();
  ForgetLaunchOrder();
}

// As on NVIDIA, and on AMD without its low priority.
constexpr int kGreatestPriority = -1;

}  // namespace

std::string Work::Name() const {
  switch (kind) {
    case Kind::kKernel:
      return std::string("kernel ") + kernel;
    case Kind::kCopy:
      return "a copy";
    case Kind::kMemset:
      return "a memset";
    case Kind::kAllocation:
      return "hipMallocAsync";
    case Kind::kFree:
      return "hipFreeAsync";
    case Kind::kHostFunction:
    case Kind::kCallers:
      break;
  }
  return "the host's work";
}

bool ResolveStream(hipStream_t& stream) {
  if (stream == hipStreamLegacy) stream = nullptr;
  if (stream == hipStreamPerThread) {
    thread_local const hipStream_t own = NewStream(hipStreamDefault);
    stream = own;
  }
  const auto found = TheStreams().queues.find(stream);
  return found != TheStreams().queues.end() && !found->second.destroyed;
}

hipStream_t NewStream(unsigned flags) {
  // A handle is never used again, so that a destroyed stream is not taken for a new one.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto* stream = reinterpret_cast<hipStream_t>(++TheStreams().created * alignof(std::max_align_t));
  TheStreams().queues[stream].flags = flags;
  return stream;
}

void DestroyStream(hipStream_t stream) { QueueOf(stream).destroyed = true; }

bool IsBlocking(hipStream_t stream) { return (QueueOf(stream).flags & hipStreamNonBlocking) == 0; }

const VectorClock& TailOf(hipStream_t stream) {
  Queue& queue = QueueOf(stream);
  if (stream != nullptr) {
    if (IsBlocking(stream)) queue.clock.Merge(QueueOf(nullptr).clock);
    return queue.clock;
  }
  for (const auto& [handle, other] : TheStreams().queues) {
    if (handle != nullptr && IsBlocking(handle)) queue.clock.Merge(other.clock);
  }
  return queue.clock;
}

void WaitOnStream(hipStream_t stream, const VectorClock& clock) {
  TailOf(stream);
  QueueOf(stream).clock.Merge(clock);
}

const Work& BeginWork(hipStream_t stream, Work work) {
  Queue& queue = QueueOf(stream);
  ShowDeviceView();
  queue.queried = false;
  ++emulated_milliseconds;
  Streams& streams = TheStreams();
  work.begin = work.end = ++now;
  streams.concurrent = WorkAfter(TailOf(stream));
  has_concurrent_work = !streams.concurrent.empty();
  ordered_before = has_concurrent_work ? streams.concurrent.front()->begin : work.begin;
  queue.clock.Advance(stream, work.begin);
  return *(streams.running = &queue.pending.emplace_back(work));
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
  for (const Work* work : WorkAfter(TailOf(stream))) {
    using enum Work::Kind;
    if (work->kind == kKernel || work->kind == kCopy || work->kind == kMemset) return work;
  }
  return nullptr;
}

bool IsPending(const VectorClock& clock) {
  return std::ranges::any_of(TheStreams().queues, [&](auto& entry) {
    std::deque<Work>& pending = entry.second.pending;
    return FirstAfter(clock, entry.first, pending) != pending.begin();
  });
}

bool IsIdle() {
  return std::ranges::all_of(TheStreams().queues,
                             [](const auto& entry) { return entry.second.pending.empty(); });
}

void WaitOnHost(const VectorClock& clock) { Retire(&clock); }
void WaitOnHostForAll() { Retire(nullptr); }

hipError_t Query(const VectorClock& clock, bool& queried) {
  if (IsPending(clock) && !std::exchange(queried, true)) return hipErrorNotReady;
  WaitOnHost(clock);
  return TakePendingFault();
}

}  // namespace kernelgate::emu::internal

using namespace kernelgate::emu::internal;  // NOLINT(google-build-using-namespace)

// Every call that waits also reports a kernel's fault.
hipError_t hipDeviceSynchronize() {
  return Call([] {
    if (const hipError_t error = RefuseInAnyCapture()) return error;
    WaitOnHostForAll();
    return TakePendingFault();
  });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return CallOnStream(stream, [](hipStream_t resolved) {
    if (const hipError_t error = RefuseInCaptureOf(resolved)) return error;
    WaitOnHost(TailOf(resolved));
    return TakePendingFault();
  });
}

hipError_t hipStreamQuery(hipStream_t stream) {
  return CallOnStream(stream, [](hipStream_t resolved) {
    if (const hipError_t error = RefuseInCaptureOf(resolved)) return error;
    return Query(TailOf(resolved), QueueOf(resolved).queried);
  });
}

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return Call([&] {
    if (stream == nullptr || flags > hipStreamNonBlocking) return hipErrorInvalidValue;
    *stream = NewStream(flags);
    QueueOf(*stream).priority = std::clamp(priority, kGreatestPriority, 0);
    return hipSuccess;
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}

hipError_t hipStreamCreate(hipStream_t* stream) {
  return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = kGreatestPriority;
  return hipSuccess;
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return CallOnStream(stream, [&](hipStream_t resolved) {
    *flags = QueueOf(resolved).flags;
    return hipSuccess;
  });
}

hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return CallOnStream(stream, [&](hipStream_t resolved) {
    *priority = QueueOf(resolved).priority;
    return hipSuccess;
  });
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return CallOnStream(stream, [&](hipStream_t resolved) {
    if (resolved == nullptr || resolved != stream) return hipErrorInvalidHandle;
    DestroyStream(stream);
    return hipSuccess;
  });
}
