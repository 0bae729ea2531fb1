#include "kernelgate/runtime/emu/access.h"

#include <link.h>

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <utility>
#include <vector>

#include "hip/emu/memory_access.h"
#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/fiber.h"

namespace kernelgate::emu::internal {

alignas(1024) char dynamic_shared[kMaxSharedBytes + 2 * kSharedMarginBytes];

namespace {

// An access this near to an allocation's end is described by its distance.
constexpr size_t kNearBytes = 1 << 20;

struct SharedVariable {
  Span span;
  bool used_by_launch = false;
};

std::vector<SharedVariable>& SharedVariables() {
  static auto& variables = *new std::vector<SharedVariable>;
  return variables;
}

Span closure_span;
Span dynamic_span;
int64_t static_shared_bytes;

void Poison(Span span) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  std::memset(reinterpret_cast<void*>(span.begin), kPoison, span.bytes);
}

Span WithMargins(Span span) {
  return {span.begin - kSharedMarginBytes, span.bytes + 2 * kSharedMarginBytes};
}

// The loaded segment at `address`: constants, and __device__ variables.
Span ProgramSegment(uintptr_t address) {
  Span found = {address, 0};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* erased) {
        Span& found = *static_cast<Span*>(erased);
        for (int i = 0; i < object->dlpi_phnum; ++i) {
          const auto& header = object->dlpi_phdr[i];
          const Span segment = {object->dlpi_addr + header.p_vaddr, header.p_memsz};
          if (header.p_type == PT_LOAD && segment.Holds(found.begin, 1)) found = segment;
        }
        return static_cast<int>(found.bytes > 0);
      },
      &found);
  if (found.bytes == 0) return found;
  // Shared variables lie in the segment too, and must not be taken for a part of it. Two pages
  // cannot reach across their margins.
  const uintptr_t begin = std::max(found.begin, address & ~uintptr_t{4095});
  return {begin, std::min(found.end(), begin + 2 * 4096) - begin};
}

const char* Verb(Access access) { return access == Access::kRead ? "read" : "write"; }

Region SharedRegion(Span span, uintptr_t address, size_t bytes, Access access, const char* what) {
  if (!span.Holds(address, bytes)) {
    Fault(hipErrorIllegalAddress, "out-of-bounds %s of %zu bytes at offset %td of %s of %zu bytes",
          Verb(access), bytes, static_cast<ptrdiff_t>(address - span.begin), what, span.bytes);
  }
  return {span, Space::kShared};
}

void UseSharedVariable(SharedVariable& variable) {
  if (variable.used_by_launch) return;
  variable.used_by_launch = true;
  Poison(variable.span);
  static_shared_bytes += static_cast<int64_t>(variable.span.bytes);
  const DeviceModel& device = CurrentDevice();
  if (static_shared_bytes > device.default_shared_bytes ||
      static_shared_bytes + static_cast<int64_t>(dynamic_span.bytes) >
          device.target.max_shared_bytes) {
    Fault(hipErrorLaunchFailure,
          "%" PRId64 " static and %zu dynamic bytes of shared memory are too much for %s",
          static_shared_bytes, dynamic_span.bytes, device.name);
  }
}

Region FindRegion(uintptr_t address, size_t bytes, Access access) {
  const Span allocation = AllocationBefore(address);
  if (allocation.Holds(address, bytes)) return {allocation, Space::kGlobal};
  for (SharedVariable& variable : SharedVariables()) {
    if (!WithMargins(variable.span).Holds(address, 1)) continue;
    UseSharedVariable(variable);
    return SharedRegion(variable.span, address, bytes, access, "a __shared__ variable");
  }
  if (Span{AddressOf(dynamic_shared), sizeof(dynamic_shared)}.Holds(address, 1)) {
    return SharedRegion(dynamic_span, address, bytes, access, "dynamic shared memory");
  }
  if (const Span segment = ProgramSegment(address); segment.Holds(address, 1)) return {segment};
  if (address < kNearBytes) {
    Fault(hipErrorIllegalAddress, "%s of %zu bytes through a null pointer (address %#" PRIxPTR ")",
          Verb(access), bytes, address);
  }
  const Span near = AllocationBefore(address + kNearBytes);
  if (near.bytes > 0 && address < near.end() + kNearBytes) {
    Fault(hipErrorIllegalAddress,
          "out-of-bounds %s of %zu bytes at offset %td of an allocation of %zu bytes", Verb(access),
          bytes, static_cast<ptrdiff_t>(address - near.begin), near.bytes);
  }
  Fault(hipErrorIllegalAddress, "%s of %zu bytes at %#" PRIxPTR ", which is not device memory",
        Verb(access), bytes, address);
}

void Remember(Region region) {
  // When the list is full, the later half takes turns.
  static unsigned turn = 0;
  constexpr int kHalf = RecentRegions::kCapacity / 2;
  const bool full = recent.count == RecentRegions::kCapacity;
  recent.regions[full ? kHalf + turn++ % kHalf : recent.count++] = region;
}

}  // namespace

bool RegisterShared(const volatile void* value, size_t bytes) {
  const bool was_in_kernel = std::exchange(in_kernel, false);
  SharedVariables().push_back({{AddressOf(value), bytes}});
  in_kernel = was_in_kernel;
  return true;
}

void BeginAccesses(const KernelCall& call) {
  for (SharedVariable& variable : SharedVariables()) variable.used_by_launch = false;
  static_shared_bytes = 0;
  dynamic_span = {AddressOf(dynamic_shared + kSharedMarginBytes), call.shared_bytes};
  closure_span = {AddressOf(call.closure), call.closure_bytes};
  Remember({AllStacks()});
}

void EndAccesses() { recent.count = 0; }

void PoisonSharedMemory() {
  Poison(dynamic_span);
  if (static_shared_bytes == 0) return;
  for (const SharedVariable& variable : SharedVariables()) {
    if (variable.used_by_launch) Poison(variable.span);
  }
}

Space FindSpace(uintptr_t address, size_t bytes, Access access) {
  if (!in_kernel || bytes == 0 || closure_span.Holds(address, bytes)) return Space::kPrivate;
  // The search may call inline functions whose instrumented copy the linker chose.
  in_kernel = false;
  const Region region = FindRegion(address, bytes, access);
  Remember(region);
  in_kernel = true;
  return region.space;
}

template <Access kAccess>
void TouchOperand(const char* instruction, const void* pointer, size_t bytes, Space space) {
  if (Touch<kAccess>(pointer, bytes) != space) {
    Fault(hipErrorIllegalAddress, "%s needs an address in %s memory", instruction,
          space == Space::kShared ? "shared" : "global");
  }
  if (AddressOf(pointer) % 16 != 0) {
    Fault(hipErrorIllegalAddress, "misaligned address %p: %s needs a multiple of 16", pointer,
          instruction);
  }
}
template void TouchOperand<Access::kRead>(const char*, const void*, size_t, Space);
template void TouchOperand<Access::kWrite>(const char*, const void*, size_t, Space);

void* CheckedMove(void* to, const void* from, size_t bytes) {
  Touch<Access::kRead>(from, bytes);
  Touch<Access::kWrite>(to, bytes);
  return std::memmove(to, from, bytes);
}

void* CheckedSet(void* to, int value, size_t bytes) {
  Touch<Access::kWrite>(to, bytes);
  return std::memset(to, value, bytes);
}

}  // namespace kernelgate::emu::internal
