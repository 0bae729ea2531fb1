#include "kernelgate/runtime/emu/shared_memory.h"

#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "hip/emu/memory_access.h"
#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/machine.h"
#include "kernelgate/runtime/emu/shared_races.h"

namespace kernelgate::emu::internal {

alignas(1024) char dynamic_shared[kMaxSharedBytes + 2 * kSharedMarginBytes];

namespace {

struct Variable {
  Span span;
  // These are the numbers of the last launches that counted it and that used it.
  uint64_t counted_by = 0;
  uint64_t used_by = 0;
  uint32_t first_number = 0;
};

struct SharedMemory {
  // By the address at which its margin begins.
  std::map<uintptr_t, Variable> variables;
  // The dynamic memory, and the variables that this launch has used.
  std::vector<Span> in_use;
  uint64_t launch = 0;
  size_t static_bytes = 0;
  size_t reserved_dynamic_bytes = 0;
  size_t max_bytes = 0;
  uint32_t numbered_bytes = 0;
};

// Never destroyed: static objects may launch late.
SharedMemory& Shared() {
  static auto& shared = *new SharedMemory;
  return shared;
}

void Poison(Span span) { std::memset(span.data(), kPoison, span.bytes); }

// Returns the first of the span's new numbers.
uint32_t Use(Span span) {
  SharedMemory& shared = Shared();
  shared.in_use.push_back(span);
  Poison(span);
  return std::exchange(shared.numbered_bytes, shared.numbered_bytes + (span.bytes + 3) / 4 * 4);
}

void Count(Variable& variable) {
  SharedMemory& shared = Shared();
  if (std::exchange(variable.counted_by, shared.launch) == shared.launch) return;
  shared.static_bytes += variable.span.bytes;
}

void CheckLimits() {
  const SharedMemory& shared = Shared();
  const DeviceModel& device = CurrentDevice();
  const auto without_asking = static_cast<size_t>(device.default_shared_bytes);
  if (shared.static_bytes <= without_asking &&
      shared.static_bytes + shared.reserved_dynamic_bytes <= shared.max_bytes) {
    return;
  }
  const bool could_ask = shared.static_bytes <= without_asking &&
                         std::cmp_less(shared.max_bytes, device.target.max_shared_bytes);
  Fault(hipErrorLaunchFailure,
        "%zu static and %zu dynamic bytes of shared memory are too much for %s, which allows %zu%s",
        shared.static_bytes, shared.reserved_dynamic_bytes, device.name,
        shared.static_bytes > without_asking ? without_asking : shared.max_bytes,
        could_ask ? " without hipFuncSetAttribute" : "");
}

}  // namespace

bool RegisterShared(const volatile void* value, size_t bytes) {
  Shared().variables[AddressOf(value) - kSharedMarginBytes] = {{AddressOf(value), bytes}};
  return true;
}

void BeginSharedMemory(size_t dynamic_bytes, size_t reserved_dynamic_bytes, size_t max_bytes) {
  SharedMemory& shared = Shared();
  ++shared.launch;
  shared.in_use.clear();
  shared.static_bytes = shared.numbered_bytes = 0;
  shared.reserved_dynamic_bytes = reserved_dynamic_bytes;
  shared.max_bytes = max_bytes;
  Use({AddressOf(dynamic_shared + kSharedMarginBytes), dynamic_bytes});
}

void CheckSharedVariablesOf(const Site& site) {
  for (const uintptr_t* each = site.shared_variables.get(); each != nullptr && *each != 0; ++each) {
    const auto found = Shared().variables.find(*each);
    if (found != Shared().variables.end()) Count(found->second);
  }
  CheckLimits();
}

std::optional<SharedRegion> SharedRegionNear(uintptr_t address) {
  SharedMemory& shared = Shared();
  if (Span{AddressOf(dynamic_shared), sizeof(dynamic_shared)}.Holds(address, 1)) {
    return SharedRegion{shared.in_use.front(), 0, "dynamic shared memory"};
  }
  const auto after = shared.variables.upper_bound(address);
  if (after == shared.variables.begin()) return std::nullopt;
  Variable& variable = std::prev(after)->second;
  if (address >= variable.span.end() + kSharedMarginBytes) return std::nullopt;
  if (std::exchange(variable.used_by, shared.launch) != shared.launch) {
    Count(variable);
    CheckLimits();
    variable.first_number = Use(variable.span);
  }
  return SharedRegion{variable.span, variable.first_number, "a __shared__ variable"};
}

void PoisonSharedMemory() {
  for (const Span span : Shared().in_use) Poison(span);
}

void KeepSharedMemory(Snapshot& snapshot) {
  for (const Span span : Shared().in_use) snapshot.KeepBytes(span);
  KeepSharedHistories(Shared().numbered_bytes, snapshot);
}

void ClearSharedMemory() {
  PoisonSharedMemory();
  ClearSharedHistories(Shared().numbered_bytes);
}

}  // namespace kernelgate::emu::internal
