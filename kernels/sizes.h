// Arithmetic on sizes, and checks of a launcher's tensors. Plain C++.

#ifndef KERNELGATE_KERNELS_SIZES_H_
#define KERNELGATE_KERNELS_SIZES_H_

#include <cstdint>
#include <initializer_list>

#include "kernelgate/runtime/host_device.h"

namespace kernelgate::kernels {

KERNELGATE_HOST_DEVICE constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

// How many of `most` places are filled when `left` things remain; `left` may be negative.
KERNELGATE_HOST_DEVICE constexpr int Filled(int64_t left, int most) {
  return left < 0 ? 0 : left < most ? static_cast<int>(left) : most;
}

inline bool IsAligned(const void* pointer, int bytes) {
  return reinterpret_cast<uintptr_t>(pointer) % bytes == 0;
}

// The bound on every extent, stride, element count and offset. It is past any device's memory, and
// leaves room to round up to a tile and to count bytes.
inline constexpr int64_t kMaxElements = int64_t{1} << 48;

// Whether a and b are from 0 to kMaxElements, and so is their product.
constexpr bool ProductFits(int64_t a, int64_t b) {
  return a >= 0 && b >= 0 && a <= kMaxElements && b <= kMaxElements &&
         (a == 0 || b <= kMaxElements / a);
}

// Whether all of `pointers` can hold elements of this size.
inline bool AreElementPointers(std::initializer_list<const void*> pointers, int element_bytes) {
  for (const void* pointer : pointers) {
    if (pointer == nullptr || !IsAligned(pointer, element_bytes)) return false;
  }
  return true;
}

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_SIZES_H_
