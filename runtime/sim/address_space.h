// The memory that kernels may touch. A device address is the host address of the same bytes.

#ifndef KERNELGATE_RUNTIME_SIM_ADDRESS_SPACE_H_
#define KERNELGATE_RUNTIME_SIM_ADDRESS_SPACE_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "kernelgate/runtime/analysis/memory.h"

namespace kernelgate::sim {

using analysis::Access;
using analysis::AddressOf;
using analysis::Span;

// Flat addresses reach shared and private memory through these windows of 4 GiB.
inline constexpr uint64_t kSharedAperture = uint64_t{1} << 48;
inline constexpr uint64_t kPrivateAperture = uint64_t{2} << 48;
// Stands for the heap of a kernel's malloc, which the simulator lacks.
inline constexpr uint64_t kDeviceHeap = uint64_t{3} << 48;

// All the simulator's memory starts at a multiple of this, or counts of sectors would vary with the
// host's heap.
inline constexpr size_t kAllocationAlignment = 256;

struct Region {
  enum Kind { kDevice, kManaged, kPinned, kRegistered, kVariables, kConstants };
  Span span;
  Kind kind = kDevice;
  // If it has a name, an op's kernels may use only the tensor that lies in it.
  const char* tensor_name = nullptr;
  Span tensor = {};
};

class AddressSpace {
 public:
  void Add(Region region) { regions_[region.span.begin] = region; }
  void Remove(uintptr_t begin) { regions_.erase(begin); }
  void Confine(uintptr_t begin, Span tensor, const char* name);

  // Null if no region holds the address.
  const Region* Find(uintptr_t address) const;
  // Such as "offset 404 of an allocation of 400 bytes".
  std::string Describe(uintptr_t address) const;

 private:
  std::map<uintptr_t, Region> regions_;
  std::set<std::string> tensor_names_;
};

// Adds memory to an address space for as long as it lives.
class ScopedRegion {
 public:
  ScopedRegion(AddressSpace& memory, const void* begin, size_t bytes, Region::Kind kind)
      : memory_(memory), begin_(AddressOf(begin)) {
    memory.Add({{begin_, bytes}, kind});
  }
  ScopedRegion(const ScopedRegion&) = delete;
  ScopedRegion& operator=(const ScopedRegion&) = delete;
  ~ScopedRegion() { memory_.Remove(begin_); }

 private:
  AddressSpace& memory_;
  uintptr_t begin_;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ADDRESS_SPACE_H_
