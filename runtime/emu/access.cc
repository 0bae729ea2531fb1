#include "kernelgate/runtime/emu/access.h"

#include <link.h>

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "hip/emu/atomics.h"
#include "hip/emu/memory_access.h"
#include "kernelgate/runtime/access_log.h"
#include "kernelgate/runtime/emu/allocations.h"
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
  uint32_t first_number = 0;
};

std::vector<SharedVariable>& SharedVariables() {
  static auto& variables = *new std::vector<SharedVariable>;
  return variables;
}

Span closure_span;
Span dynamic_span;
int64_t static_shared_bytes;
uint32_t numbered_bytes;
// These two are for the access log.
bool launch_is_instrumented;
Counts counts_before_launch;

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

struct Attempt {
  uintptr_t address;
  size_t bytes;
  Access access;
  Caller caller;
};

[[noreturn]] void OutOfBounds(const Attempt& attempt, Span span, const char* what) {
  FaultAt(attempt.caller, hipErrorIllegalAddress,
          "out-of-bounds %s of %zu bytes at offset %td of %s of %zu bytes%s%s",
          Noun(attempt.access), attempt.bytes, static_cast<ptrdiff_t>(attempt.address - span.begin),
          what, span.bytes, SiteOf(attempt.caller) ? "," : "", Where(attempt.caller).c_str());
}

Region SharedRegion(const Attempt& attempt, Span span, uint32_t first_number, const char* what) {
  if (!span.Holds(attempt.address, attempt.bytes)) OutOfBounds(attempt, span, what);
  return {span, Space::kShared, first_number};
}

// Returns the first of `bytes` new numbers.
uint32_t NumberBytes(size_t bytes) {
  return std::exchange(numbered_bytes, numbered_bytes + (bytes + 3) / 4 * 4);
}

void UseSharedVariable(SharedVariable& variable) {
  if (variable.used_by_launch) return;
  variable.used_by_launch = true;
  variable.first_number = NumberBytes(variable.span.bytes);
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

Region SearchRegions(const Attempt& attempt) {
  const auto [address, bytes, access, caller] = attempt;
  const Span allocation = AllocationBefore(address);
  if (allocation.Holds(address, 1)) {
    const Bounds& bounds = BoundsOf(allocation);
    if (!bounds.span.Holds(address, bytes)) OutOfBounds(attempt, bounds.span, bounds.name.c_str());
    if (runtime::access_log != nullptr) {
      runtime::access_log->used_memory[bounds.span.begin] = bounds.span.bytes;
    }
    return {bounds.span, Space::kGlobal};
  }
  for (SharedVariable& variable : SharedVariables()) {
    if (!WithMargins(variable.span).Holds(address, 1)) continue;
    UseSharedVariable(variable);
    return SharedRegion(attempt, variable.span, variable.first_number, "a __shared__ variable");
  }
  if (Span{AddressOf(dynamic_shared), sizeof(dynamic_shared)}.Holds(address, 1)) {
    return SharedRegion(attempt, dynamic_span, 0, "dynamic shared memory");
  }
  if (const Span segment = ProgramSegment(address); segment.Holds(address, 1)) return {segment};
  if (address < kNearBytes) {
    FaultAt(caller, hipErrorIllegalAddress,
            "%s of %zu bytes through a null pointer (address %#" PRIxPTR ")%s", Noun(access), bytes,
            address, Where(caller).c_str());
  }
  const Span near = AllocationBefore(address + kNearBytes);
  if (near.bytes > 0 && address < near.end() + kNearBytes) {
    OutOfBounds(attempt, BoundsOf(near).span, BoundsOf(near).name.c_str());
  }
  FaultAt(caller, hipErrorIllegalAddress,
          "%s of %zu bytes at %#" PRIxPTR ", which is not device memory%s%s", Noun(access), bytes,
          address, SiteOf(caller) ? "," : "", Where(caller).c_str());
}

[[noreturn]] void Misaligned(const void* pointer, const char* instruction, size_t alignment,
                             Caller caller) {
  in_kernel = false;
  FaultAt(caller, hipErrorIllegalAddress, "misaligned address %p%s: %s needs a multiple of %zu",
          pointer, Where(caller).c_str(), instruction, alignment);
}

const Region& Remember(Region region) {
  // When the list is full, the later half takes turns.
  static unsigned turn = 0;
  constexpr int kHalf = RecentRegions::kCapacity / 2;
  const bool full = recent.count == RecentRegions::kCapacity;
  return recent.regions[full ? kHalf + turn++ % kHalf : recent.count++] = region;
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
  numbered_bytes = 0;
  NumberBytes(dynamic_span.bytes);
  const char* ignore_races = std::getenv("KERNELGATE_IGNORE_RACES");
  // A race is one in every order, so the others are spared the cost.
  checks_races =
      order == Order::kForward && (ignore_races == nullptr || std::strcmp(ignore_races, "1") != 0);
  closure_span = {AddressOf(call.closure), call.closure_bytes};
  Remember({AllStacks()});
  launch_is_instrumented = false;
  counts_before_launch = counts;
  // This launch is already counted.
  if (runtime::access_log != nullptr) runtime::access_log->NoteChanges(counts.launches - 1);
}

void EndAccesses() {
  if (runtime::AccessLog* log = runtime::access_log) {
    const bool wrote = log->NoteChanges(counts.launches);
    if (launch_is_instrumented) {
      ++log->instrumented_launches;
    } else if (wrote) {
      ++log->uninstrumented_launches;
    }
    log->bytes_read += counts.global_bytes_read - counts_before_launch.global_bytes_read;
    log->bytes_written += counts.global_bytes_written - counts_before_launch.global_bytes_written;
  }
  recent.count = 0;
  // A fault leaves these behind.
  unjudged_writes = 0;
  if (recorded_visits > 0) CountRequests();
}

void PoisonSharedMemory() {
  Poison(dynamic_span);
  if (static_shared_bytes == 0) return;
  for (const SharedVariable& variable : SharedVariables()) {
    if (variable.used_by_launch) Poison(variable.span);
  }
}

const Region& FindRegion(uintptr_t address, size_t bytes, Access access, Caller caller) {
  static constexpr Region kPrivate;
  if (!in_kernel || bytes == 0 || closure_span.Holds(address, bytes)) return kPrivate;
  // The search may call inline functions whose instrumented copy the linker chose.
  in_kernel = false;
  launch_is_instrumented |= SiteOf(caller) != nullptr;
  const Region& region = Remember(SearchRegions({address, bytes, access, caller}));
  in_kernel = true;
  return region;
}

template <Access kAccess>
void TouchOperand(const char* instruction, const void* pointer, size_t bytes, Space space,
                  Caller caller, Form form) {
  if (Touch<kAccess>(pointer, bytes, caller, form) != space) {
    in_kernel = false;
    FaultAt(caller, hipErrorIllegalAddress, "%s%s needs an address in %s memory", instruction,
            Where(caller).c_str(), space == Space::kShared ? "shared" : "global");
  }
  if (AddressOf(pointer) % 16 != 0) Misaligned(pointer, instruction, 16, caller);
}
template void TouchOperand<Access::kRead>(const char*, const void*, size_t, Space, Caller, Form);
template void TouchOperand<Access::kWrite>(const char*, const void*, size_t, Space, Caller, Form);

void* CheckedMove(void* to, const void* from, size_t bytes) {
  Touch<Access::kRead>(from, bytes, KERNELGATE_EMU_RETURN_ADDRESS, Form::kInPieces);
  Touch<Access::kWrite>(to, bytes, KERNELGATE_EMU_RETURN_ADDRESS, Form::kInPieces);
  return std::memmove(to, from, bytes);
}

void* CheckedSet(void* to, int value, size_t bytes) {
  Touch<Access::kWrite>(to, bytes, KERNELGATE_EMU_RETURN_ADDRESS, Form::kInPieces);
  return std::memset(to, value, bytes);
}

uint64_t BeginAtomic(const void* address, size_t bytes) {
  Touch<Access::kAtomic>(address, bytes, KERNELGATE_EMU_RETURN_ADDRESS);
  if (in_kernel && AddressOf(address) % bytes != 0) {
    Misaligned(address, "an atomic", bytes, KERNELGATE_EMU_RETURN_ADDRESS);
  }
  uint64_t bits = 0;
  std::memcpy(&bits, address, bytes);
  return bits;
}

void FinishAtomic(void* address, size_t bytes, uint64_t bits) {
  std::memcpy(address, &bits, bytes);
}

}  // namespace kernelgate::emu::internal
