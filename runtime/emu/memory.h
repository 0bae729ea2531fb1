// The terms in which the emulator describes memory accesses.

#ifndef KERNELGATE_RUNTIME_EMU_MEMORY_H_
#define KERNELGATE_RUNTIME_EMU_MEMORY_H_

#include <cstddef>
#include <cstdint>

namespace kernelgate::emu::internal {

// A __device__ variable is checked for races as global memory is, but is not counted.
enum class Space { kPrivate, kShared, kGlobal, kVariable };
enum class Access { kRead, kWrite, kAtomic };
// An atomic load, or an atomic that adds zero, is volatile here. Other additions are kAddition.
enum class Semantics { kPlain, kVolatile, kAddition };

inline const char* Noun(Access access) {
  return access == Access::kRead ? "read" : access == Access::kWrite ? "write" : "atomic";
}

struct Span {
  uintptr_t begin = 0;
  size_t bytes = 0;

  uintptr_t end() const { return begin + bytes; }
  char* data() const {
    return reinterpret_cast<char*>(begin);
  }  // NOLINT(performance-no-int-to-ptr)
  bool Overlaps(Span other) const {
    return bytes > 0 && other.bytes > 0 && begin < other.end() && other.begin < end();
  }
  bool Holds(uintptr_t address, size_t size) const {
    return address - begin < bytes && size <= bytes - (address - begin);
  }
};

inline uintptr_t AddressOf(const volatile void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_MEMORY_H_
