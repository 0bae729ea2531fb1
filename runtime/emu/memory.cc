// HIP's memory calls.

#include "kernelgate/runtime/emu/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <map>
#include <mutex>
#include <vector>

#include "hip/emu/memory_access.h"
#include "hip/hip_runtime_api.h"
#include "kernelgate/runtime/allocation_log.h"
#include "kernelgate/runtime/bounds.h"
#include "kernelgate/runtime/emu/allocations.h"
#include "kernelgate/runtime/emu/call_watch.h"
#include "kernelgate/runtime/emu/global_races.h"
#include "kernelgate/runtime/emu/pinned_copies.h"
#include "kernelgate/runtime/emu/requests.h"
#include "kernelgate/runtime/emu/state.h"
#include "kernelgate/runtime/emu/streams.h"

namespace kernelgate::emu::internal {
namespace {

constexpr size_t kPatternBytes = 8 << 20;
constexpr size_t kLazyFillBytes = 64 << 20;

size_t allocated_bytes = 0;

// This much is unmapped on each side of an allocation, so that an overrun does not land in a
// neighbour. A large one has room for an int offset that has overflowed, of 8-byte elements.
size_t MarginBytes(size_t bytes) { return bytes > INT32_MAX ? size_t{16} << 30 : 1 << 20; }

// By address. Never destroyed: static objects may free their memory late.
std::map<uintptr_t, Allocation>& Allocations() {
  static auto& allocations = *new std::map<uintptr_t, Allocation>;
  return allocations;
}

// An in-memory file full of `value`, or -1.
int PatternFile(uint8_t value) {
  static auto& files = *new std::map<uint8_t, int>;
  if (const auto found = files.find(value); found != files.end()) return found->second;
  const int file = memfd_create("kernelgate-fill", MFD_CLOEXEC);
  if (file < 0) return -1;
  const std::vector<uint8_t> pattern(kPatternBytes, value);
  if (write(file, pattern.data(), kPatternBytes) != static_cast<ssize_t>(kPatternBytes)) {
    close(file);
    return -1;
  }
  return files[value] = file;
}

// A large range becomes copy-on-write views of one small file, so it costs memory only where it
// is later written.
void Fill(char* to, uint8_t value, size_t bytes) {
  char* const end = to + bytes;
  if (const int file = bytes >= kLazyFillBytes ? PatternFile(value) : -1; file >= 0) {
    const size_t to_page_start = -AddressOf(to) % getpagesize();
    to = std::fill_n(to, to_page_start, static_cast<char>(value));
    while (to + kPatternBytes <= end &&
           mmap(to, kPatternBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                file, 0) != MAP_FAILED) {
      to += kPatternBytes;
    }
  }
  std::memset(to, value, end - to);
}

bool IsAllocated(const void* pointer, size_t bytes) {
  const Allocation* allocation = AllocationAt(AddressOf(pointer));
  return allocation != nullptr && allocation->span.Holds(AddressOf(pointer), bytes);
}

// Empty for ordinary host memory.
Span DeviceSpan(const void* pointer, size_t bytes) {
  return IsAllocated(pointer, bytes) ? Span{AddressOf(pointer), bytes} : Span();
}

// `move` moves the bytes of a copy or a memset. False if there is no such stream.
template <class Move>
bool QueueCopy(hipStream_t stream, const Work& queued, Move move) {
  const Work* const begun = BeginWork(stream, queued);
  if (begun == nullptr) return false;
  const Work& work = *begun;
  CheckCopy(work);
  if (Allocation* from = AllocationAt(work.read.begin)) {
    CheckFork(work.read.begin, nullptr);
    if (ByteState* states = call_watch != nullptr ? from->written.States() : nullptr) {
      TrackWritten<Access::kRead>(work.read, states + (work.read.begin - from->span.begin),
                                  nullptr);
    }
  }
  if (Allocation* to = AllocationAt(work.written.begin)) {
    CheckFork(work.written.begin, nullptr);
    to->written.Mark(work.written.begin - to->span.begin, work.written.bytes);
  }
  NotePinnedCopy(work);
  move();
  EndWork();
  return true;
}

}  // namespace

Allocation* AllocationAt(uintptr_t address) {
  const auto after = Allocations().upper_bound(address);
  Allocation* before = after == Allocations().begin() ? nullptr : &std::prev(after)->second;
  return before != nullptr && before->span.Holds(address, 1) ? before : nullptr;
}

const Allocation* AllocationNear(uintptr_t address) {
  for (const auto& [begin, allocation] : Allocations()) {
    const size_t margin = MarginBytes(allocation.span.bytes);
    if (Span{begin - margin, allocation.span.bytes + 2 * margin}.Holds(address, 1))
      return &allocation;
  }
  return nullptr;
}

std::string NameOfMemory(uintptr_t address) {
  const Allocation* allocation = AllocationAt(address);
  return allocation == nullptr ? "a __device__ variable" : allocation->name;
}

hipError_t CopyVariable(void* to, const void* from, size_t bytes, bool to_device) {
  if (const hipError_t fault = hipStreamSynchronize(nullptr)) return fault;
  {
    const std::lock_guard lock(device_mutex);
    const Work work = {Work::Kind::kCopy, nullptr,
                       to_device ? DeviceSpan(from, bytes) : Span{AddressOf(from), bytes},
                       to_device ? Span{AddressOf(to), bytes} : DeviceSpan(to, bytes)};
    QueueCopy(nullptr, work, [&] { std::memmove(to, from, bytes); });
  }
  return hipStreamSynchronize(nullptr);
}

void MarkAllWritten() {
  for (auto& [address, allocation] : Allocations()) allocation.written.MarkAll();
}

}  // namespace kernelgate::emu::internal

using namespace kernelgate::emu;            // NOLINT(google-build-using-namespace)
using namespace kernelgate::emu::internal;  // NOLINT(google-build-using-namespace)

hipError_t hipMalloc(void** pointer, size_t bytes) {
  const std::lock_guard lock(device_mutex);
  *pointer = nullptr;
  if (bytes == 0) return hipSuccess;
  if (bytes > kMemoryBytes - allocated_bytes) return Record(hipErrorOutOfMemory);
  void* mapping = mmap(nullptr, bytes + 2 * MarginBytes(bytes), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return Record(hipErrorOutOfMemory);
  char* memory = static_cast<char*>(mapping) + MarginBytes(bytes);
  if (mprotect(memory, bytes, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, bytes + 2 * MarginBytes(bytes));
    return Record(hipErrorOutOfMemory);
  }
  Fill(memory, kPoison, bytes);
  Allocations().emplace(AddressOf(memory), Allocation{{AddressOf(memory), bytes}});
  allocated_bytes += bytes;
  kernelgate::runtime::AllocationLog::Get().NoteAllocation(memory, bytes);
  *pointer = memory;
  return hipSuccess;
}

hipError_t hipFree(void* pointer) {
  if (pointer == nullptr) return hipSuccess;
  const std::lock_guard lock(device_mutex);
  // On a GPU too, this call waits for the device.
  WaitOnHostForAll();
  const auto allocation = Allocations().extract(AddressOf(pointer));
  if (allocation.empty()) return Record(hipErrorInvalidValue);
  const size_t bytes = allocation.mapped().span.bytes;
  munmap(static_cast<char*>(pointer) - MarginBytes(bytes), bytes + 2 * MarginBytes(bytes));
  allocated_bytes -= bytes;
  kernelgate::runtime::AllocationLog::Get().NoteFree(pointer);
  return hipSuccess;
}

void kernelgate::runtime::ConfineKernels(const void* allocation, int64_t offset, int64_t bytes,
                                         std::string_view name, bool is_input) {
  const std::lock_guard lock(device_mutex);
  Allocation* found = AllocationAt(AddressOf(allocation));
  if (found == nullptr) return;
  found->bounds = {AddressOf(allocation) + offset, static_cast<size_t>(bytes)};
  found->name = name;
  found->is_tensor = true;
  found->is_input = is_input;
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  const std::lock_guard lock(device_mutex);
  *free = kMemoryBytes - allocated_bytes;
  *total = kMemoryBytes;
  return hipSuccess;
}

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  const kernelgate::runtime::AllocationLog::Pause host_memory;
  const hipError_t error = hipMalloc(pointer, bytes);
  const std::lock_guard lock(device_mutex);
  if (Allocation* allocation = AllocationAt(AddressOf(*pointer))) {
    allocation->is_pinned = true;
    // The host writes to it unseen.
    allocation->written.MarkAll();
  }
  return error;
}

hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

hipError_t hipHostGetDevicePointer(void** device, void* host, unsigned /*flags*/) {
  const std::lock_guard lock(device_mutex);
  if (!IsAllocated(host, 1)) return Record(hipErrorInvalidValue);
  *device = host;
  return hipSuccess;
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
  if (bytes == 0) return hipSuccess;
  if (capture != nullptr) {
    capture->calls.emplace_back([=](hipStream_t on) { hipMemcpyAsync(to, from, bytes, kind, on); });
    return hipSuccess;
  }
  const std::lock_guard lock(device_mutex);
  const bool to_device = kind == hipMemcpyHostToDevice || kind == hipMemcpyDeviceToDevice ||
                         (kind == hipMemcpyDefault && IsAllocated(to, 1));
  const bool from_device = kind == hipMemcpyDeviceToHost || kind == hipMemcpyDeviceToDevice ||
                           (kind == hipMemcpyDefault && IsAllocated(from, 1));
  if (to == nullptr || from == nullptr || (to_device && !IsAllocated(to, bytes)) ||
      (from_device && !IsAllocated(from, bytes))) {
    return Record(hipErrorInvalidValue);
  }
  const Work work = {Work::Kind::kCopy, nullptr, DeviceSpan(from, bytes), DeviceSpan(to, bytes)};
  if (!QueueCopy(stream, work, [&] { std::memmove(to, from, bytes); }))
    return Record(hipErrorInvalidValue);
  // A copy to pageable memory returns when it is done.
  if (work.written.bytes == 0) WaitOnHost(stream);
  if (to_device && from_device) {
    ++counts.launches;
    counts.global_bytes_read += bytes;
    CountIdealRequests(bytes);
    counts.global_bytes_written += bytes;
    CountIdealRequests(bytes);
  }
  return hipSuccess;
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  if (const hipError_t fault = hipStreamSynchronize(nullptr)) return fault;
  if (const hipError_t error = hipMemcpyAsync(to, from, bytes, kind)) return error;
  return hipStreamSynchronize(nullptr);
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  if (bytes == 0) return hipSuccess;
  if (capture != nullptr) {
    capture->calls.emplace_back([=](hipStream_t on) { hipMemsetAsync(to, value, bytes, on); });
    return hipSuccess;
  }
  const std::lock_guard lock(device_mutex);
  const Work work = {.kind = Work::Kind::kMemset, .written = DeviceSpan(to, bytes)};
  const auto fill = [&] { Fill(static_cast<char*>(to), static_cast<uint8_t>(value), bytes); };
  if (work.written.bytes == 0 || !QueueCopy(stream, work, fill))
    return Record(hipErrorInvalidValue);
  ++counts.launches;
  counts.global_bytes_written += bytes;
  CountIdealRequests(bytes);
  return hipSuccess;
}

hipError_t hipMemset(void* to, int value, size_t bytes) { return hipMemsetAsync(to, value, bytes); }
