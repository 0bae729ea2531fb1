// Computes with sizes and checks a launcher's tensors. This is plain C++, so host files can use it.

#ifndef KERNELGATE_KERNELS_SIZES_H_
#define KERNELGATE_KERNELS_SIZES_H_

#include <cstdint>
#include <initializer_list>

#include "kernelgate/runtime/host_device.h"

namespace kernelgate::kernels {

KERNELGATE_HOST_DEVICE constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Clamps the number of `remaining` elements to [0, capacity], which gives the number that are in
// bounds in a tile of that capacity.
KERNELGATE_HOST_DEVICE constexpr int ClampCount(int64_t remaining, int capacity) {
  return remaining < 0 ? 0 : remaining < capacity ? static_cast<int>(remaining) : capacity;
}

inline bool IsAligned(const void* pointer, int bytes) {
  return reinterpret_cast<uintptr_t>(pointer) % bytes == 0;
}

// This bounds every extent, stride, element count and offset. It is past any device's memory, and
// leaves room to round up to a tile and to count bytes.
inline constexpr int64_t kMaxElements = int64_t{1} << 48;

// Returns whether a and b are from 0 to kMaxElements, and so is their product.
constexpr bool ProductFits(int64_t a, int64_t b) {
  return a >= 0 && b >= 0 && a <= kMaxElements && b <= kMaxElements &&
         (a == 0 || b <= kMaxElements / a);
}

// Returns whether all of `pointers` are non-null and aligned to `element_bytes`.
inline bool AreElementPointers(std::initializer_list<const void*> pointers, int element_bytes) {
  for (const void* pointer : pointers) {
    if (pointer == nullptr || !IsAligned(pointer, element_bytes)) return false;
  }
  return true;
}

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_SIZES_H_
