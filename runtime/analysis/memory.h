// The terms in which the emulator and the simulator describe memory accesses.

#ifndef KERNELGATE_RUNTIME_ANALYSIS_MEMORY_H_
#define KERNELGATE_RUNTIME_ANALYSIS_MEMORY_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace kernelgate::analysis {

enum class Access { kRead, kWrite, kAtomic };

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

// The memory of a pitched copy or memset: `depth` slices of `height` rows.
struct Rows {
  Span first = {};
  size_t height = 1;
  size_t pitch = first.bytes;
  size_t depth = 1;
  size_t slice_pitch = height * pitch;

  size_t Bytes() const { return first.bytes * height * depth; }
  Span Row(size_t index) const {
    return {first.begin + index / height * slice_pitch + index % height * pitch, first.bytes};
  }
  size_t Count() const { return first.bytes == 0 ? 0 : height * depth; }
  // From the first byte to the last, with the gaps.
  Span Extent() const {
    return {first.begin, Count() == 0 ? 0 : Row(Count() - 1).end() - first.begin};
  }
  bool Overlaps(Span span) const {
    if (!Extent().Overlaps(span)) return false;
    if (span.begin <= first.begin) return true;
    const size_t offset = span.begin - first.begin;
    const size_t row = std::min(offset % slice_pitch / pitch, height - 1);
    const size_t index = offset / slice_pitch * height + row;
    return Row(index).Overlaps(span) || (index + 1 < Count() && Row(index + 1).Overlaps(span));
  }
};

inline uintptr_t AddressOf(const volatile void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

}  // namespace kernelgate::analysis

#endif  // KERNELGATE_RUNTIME_ANALYSIS_MEMORY_H_
