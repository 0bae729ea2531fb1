#include "kernelgate/runtime/emu/access.h"

#include <link.h>

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "hip/emu/atomics.h"
#include "hip/emu/memory_access.h"
#include "kernelgate/runtime/access_log.h"
#include "kernelgate/runtime/emu/allocations.h"
#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/call_watch.h"
#include "kernelgate/runtime/emu/fiber.h"
#include "kernelgate/runtime/emu/happens_before.h"
#include "kernelgate/runtime/emu/races.h"
#include "kernelgate/runtime/emu/shared_memory.h"
#include "kernelgate/runtime/emu/stale_reads.h"

namespace kernelgate::emu::internal {
namespace {

// An address below this is taken for an offset from a null pointer.
constexpr size_t kNullPageBytes = 1 << 20;

Span closure_span;
bool launch_is_instrumented;
// This is for the access log.
WorkCounts counts_before_launch;

// The loaded segment at `address`: constants, and __device__ variables.
Region ProgramSegment(uintptr_t address) {
  Region found = {{address, 0}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* erased) {
        Region& found = *static_cast<Region*>(erased);
        for (int i = 0; i < object->dlpi_phnum; ++i) {
          const auto& header = object->dlpi_phdr[i];
          const Span segment = {object->dlpi_addr + header.p_vaddr, header.p_memsz};
          if (header.p_type != PT_LOAD || !segment.Holds(found.span.begin, 1)) continue;
          found = {segment, (header.p_flags & PF_W) != 0 ? Space::kVariable : Space::kPrivate};
        }
        return static_cast<int>(found.span.bytes > 0);
      },
      &found);
  if (found.span.bytes == 0) return found;
  // Shared variables lie in the segment too, and must not be taken for a part of it. Two pages
  // cannot reach across their margins.
  const uintptr_t begin = std::max(found.span.begin, address & ~uintptr_t{4095});
  return {{begin, std::min(found.span.end(), begin + 2 * 4096) - begin}, found.space};
}

struct Attempt {
  uintptr_t address;
  size_t bytes;
  Access access;
  Caller caller;
};

[[noreturn]] void OutOfBounds(const Attempt& attempt, Span span, const char* what) {
  const auto offset = static_cast<ptrdiff_t>(attempt.address - span.begin);
  const bool overflowed = span.bytes > INT32_MAX && offset < -(1 << 20);
  FaultAt(attempt.caller, hipErrorIllegalAddress,
          "out-of-bounds %s of %zu bytes at offset %td of %s of %zu bytes%s%s%s",
          Noun(attempt.access), attempt.bytes, offset, what, span.bytes,
          SiteOf(attempt.caller) ? "," : "", Where(attempt.caller).c_str(),
          overflowed ? ". Is the offset computed in 32 bits?" : "");
}

Region GlobalRegion(const Attempt& attempt, Allocation& allocation) {
  const Span bounds = allocation.bounds;
  if (!bounds.Holds(attempt.address, attempt.bytes)) {
    OutOfBounds(attempt, bounds, allocation.name.c_str());
  }
  if (runtime::access_log != nullptr) runtime::access_log->used_memory[bounds.begin] = bounds.bytes;
  CheckFork(attempt.address, attempt.caller);
  ByteState* const states = allocation.written.States();
  return {.span = bounds,
          .space = Space::kGlobal,
          .is_input = allocation.is_input,
          .byte_states = states ? states + (bounds.begin - allocation.span.begin) : nullptr};
}

Region SearchRegions(const Attempt& attempt) {
  const auto [address, bytes, access, caller] = attempt;
  if (Allocation* allocation = AllocationAt(address)) return GlobalRegion(attempt, *allocation);
  if (const std::optional<SharedRegion> shared = SharedRegionNear(address)) {
    if (!shared->span.Holds(address, bytes)) OutOfBounds(attempt, shared->span, shared->name);
    return {shared->span, Space::kShared, shared->first_number};
  }
  if (const Region segment = ProgramSegment(address); segment.span.bytes > 0) return segment;
  if (address < kNullPageBytes) {
    FaultAt(caller, hipErrorIllegalAddress,
            "%s of %zu bytes through a null pointer (address %#" PRIxPTR ")%s", Noun(access), bytes,
            address, Where(caller).c_str());
  }
  if (const char* call = FreedBy(address)) {
    FaultAt(caller, hipErrorIllegalAddress, "%s of %zu bytes of an allocation after its %s%s%s",
            Noun(access), bytes, call, SiteOf(caller) ? "," : "", Where(caller).c_str());
  }
  if (const Allocation* near = AllocationNear(address)) {
    OutOfBounds(attempt, near->bounds, near->name.c_str());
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

bool IsInProgram(uintptr_t address) { return ProgramSegment(address).span.bytes > 0; }

void BeginAccesses(const KernelCall& call) {
  // A race is one in every order, so the others are spared the cost.
  checks_races = order == Schedule::kForward;
  const char* ignore_races = std::getenv("KERNELGATE_IGNORE_RACES");
  reports_races = ignore_races == nullptr || std::strcmp(ignore_races, "1") != 0;
  BeginLaunchOrder();
  ForgetOldValues();
  ForgetYields();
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
  // The harness's own kernels run outside a watched call, and leave the op's allocations alone.
  if (!launch_is_instrumented && call_watch != nullptr) MarkAllWritten();
  recent.count = 0;
  // A fault leaves these behind.
  if (serves_old_values) RestorePresentValues();
  unjudged_writes = 0;
  if (recorded_visits > 0) CountRequests();
}

const Region& FindRegion(uintptr_t address, size_t bytes, Access access, Caller caller) {
  static constexpr Region kPrivate;
  if (!in_kernel || bytes == 0 || closure_span.Holds(address, bytes)) return kPrivate;
  const OutsideKernel outside;
  if (const Site* site = SiteOf(caller); site && !std::exchange(launch_is_instrumented, true)) {
    CheckSharedVariablesOf(*site);
  }
  return Remember(SearchRegions({address, bytes, access, caller}));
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

uint64_t BeginAtomic(const void* address, size_t bytes, AtomicKind kind,
                     Modification modification) {
  Touch<Access::kAtomic>(address, bytes, KERNELGATE_EMU_RETURN_ADDRESS, Form::kWhole,
                         kind == AtomicKind::kAddition ? Semantics::kAddition
                         : kind == AtomicKind::kRead   ? Semantics::kVolatile
                                                       : Semantics::kPlain,
                         &modification);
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
