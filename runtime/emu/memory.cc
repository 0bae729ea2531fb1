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

#include "hip/hip_runtime_api.h"
#include "kernelgate/runtime/allocation_log.h"
#include "kernelgate/runtime/bounds.h"
#include "kernelgate/runtime/emu/allocations.h"
#include "kernelgate/runtime/emu/requests.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu::internal {
namespace {

// Unmapped on both sides of an allocation, so that an overrun does not land in a neighbour.
constexpr size_t kMarginBytes = 1 << 20;
constexpr size_t kPatternBytes = 8 << 20;
constexpr size_t kLazyFillBytes = 64 << 20;

size_t allocated_bytes = 0;

struct Allocation {
  size_t bytes;
  Bounds bounds;
};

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
  return AllocationBefore(AddressOf(pointer)).Holds(AddressOf(pointer), bytes);
}

}  // namespace

Span AllocationBefore(uintptr_t address) {
  const auto after = Allocations().upper_bound(address);
  if (after == Allocations().begin()) return {};
  return {std::prev(after)->first, std::prev(after)->second.bytes};
}

const Bounds& BoundsOf(Span allocation) { return Allocations().at(allocation.begin).bounds; }

}  // namespace kernelgate::emu::internal

using namespace kernelgate::emu;            // NOLINT(google-build-using-namespace)
using namespace kernelgate::emu::internal;  // NOLINT(google-build-using-namespace)

hipError_t hipMalloc(void** pointer, size_t bytes) {
  const std::lock_guard lock(device_mutex);
  *pointer = nullptr;
  if (bytes == 0) return hipSuccess;
  if (bytes > kMemoryBytes - allocated_bytes) return Record(hipErrorOutOfMemory);
  void* mapping = mmap(nullptr, bytes + 2 * kMarginBytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return Record(hipErrorOutOfMemory);
  char* memory = static_cast<char*>(mapping) + kMarginBytes;
  if (mprotect(memory, bytes, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, bytes + 2 * kMarginBytes);
    return Record(hipErrorOutOfMemory);
  }
  Fill(memory, kPoison, bytes);
  Allocations()[AddressOf(memory)] = {bytes, {{AddressOf(memory), bytes}}};
  allocated_bytes += bytes;
  kernelgate::runtime::AllocationLog::Get().NoteAllocation(memory, bytes);
  *pointer = memory;
  return hipSuccess;
}

hipError_t hipFree(void* pointer) {
  if (pointer == nullptr) return hipSuccess;
  const std::lock_guard lock(device_mutex);
  const auto allocation = Allocations().extract(AddressOf(pointer));
  if (allocation.empty()) return Record(hipErrorInvalidValue);
  const size_t bytes = allocation.mapped().bytes;
  munmap(static_cast<char*>(pointer) - kMarginBytes, bytes + 2 * kMarginBytes);
  allocated_bytes -= bytes;
  kernelgate::runtime::AllocationLog::Get().NoteFree(pointer);
  return hipSuccess;
}

void kernelgate::runtime::ConfineKernels(const void* allocation, int64_t offset, int64_t bytes,
                                         std::string_view name) {
  const std::lock_guard lock(device_mutex);
  const auto found = Allocations().find(AddressOf(allocation));
  if (found == Allocations().end()) return;
  found->second.bounds = {{AddressOf(allocation) + offset, static_cast<size_t>(bytes)},
                          std::string(name)};
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  const std::lock_guard lock(device_mutex);
  *free = kMemoryBytes - allocated_bytes;
  *total = kMemoryBytes;
  return hipSuccess;
}

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  const kernelgate::runtime::AllocationLog::Pause host_memory;
  return hipMalloc(pointer, bytes);
}

hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

hipError_t hipHostGetDevicePointer(void** device, void* host, unsigned /*flags*/) {
  const std::lock_guard lock(device_mutex);
  if (!IsAllocated(host, 1)) return Record(hipErrorInvalidValue);
  *device = host;
  return hipSuccess;
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t /*stream*/) {
  if (bytes == 0) return hipSuccess;
  if (capture != nullptr) {
    capture->calls.emplace_back([=] { hipMemcpyAsync(to, from, bytes, kind); });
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
  std::memmove(to, from, bytes);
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
  if (const hipError_t fault = hipDeviceSynchronize()) return fault;
  return hipMemcpyAsync(to, from, bytes, kind);
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t /*stream*/) {
  if (bytes == 0) return hipSuccess;
  if (capture != nullptr) {
    capture->calls.emplace_back([=] { hipMemsetAsync(to, value, bytes); });
    return hipSuccess;
  }
  const std::lock_guard lock(device_mutex);
  if (!IsAllocated(to, bytes)) return Record(hipErrorInvalidValue);
  Fill(static_cast<char*>(to), static_cast<uint8_t>(value), bytes);
  ++counts.launches;
  counts.global_bytes_written += bytes;
  CountIdealRequests(bytes);
  return hipSuccess;
}

hipError_t hipMemset(void* to, int value, size_t bytes) { return hipMemsetAsync(to, value, bytes); }
