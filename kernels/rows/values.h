// Converts between stored elements and the f32 or f64 values that row kernels compute with.
#ifndef KERNELGATE_KERNELS_ROWS_VALUES_H_
#define KERNELGATE_KERNELS_ROWS_VALUES_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels::rows {

static_assert(kVectorBytes == device::kVectorBytes);

template <class T>
using RealOf = std::conditional_t<std::is_same_v<T, double>, double, float>;

// One access holds kWidthOf elements, which belong to kRowsOf different rows.
template <class T, Vectorization kVectorization>
inline constexpr int kWidthOf =
    kVectorization == Vectorization::kScalar ? 1 : device::kVectorWidth<T>;
template <class T, Vectorization kVectorization>
inline constexpr int kRowsOf =
    kVectorization == Vectorization::kAcrossRows ? device::kVectorWidth<T> : 1;

// Adding this to a small number rounds it, and leaves the integer in the low bits. The conversion
// instructions are slower, and share a pipeline with the exponential.
inline constexpr float kIntegerBias = 0x1.8p23f;
inline constexpr uint32_t kIntegerBiasBits = 0x4b400000;

template <class T, int kWidth>
KERNELGATE_DEVICE RealOf<T> ValueAt(const device::Vector<T, kWidth>& vector, int i) {
  if constexpr (std::is_same_v<T, double>) {
    return device::BitCast<double>(uint64_t{vector.words[2 * i + 1]} << 32 | vector.words[2 * i]);
  } else if constexpr (std::is_same_v<T, int8_t>) {
    const uint32_t biased =
        __byte_perm(vector.words[i / 4] ^ 0x80808080u, kIntegerBiasBits, 0x7650 + i % 4);
    return device::BitCast<float>(biased) - (kIntegerBias + 128);
  } else {
    return vector[i];
  }
}

// Integers round to nearest even, and saturate.
template <class T, int kWidth>
KERNELGATE_DEVICE device::Vector<T, kWidth> VectorOf(const RealOf<T> (&values)[kWidth]) {
  using Vector = device::Vector<T, kWidth>;
  if constexpr (std::is_same_v<T, double>) {
    return device::BitCast<Vector>(values);
  } else if constexpr (std::is_same_v<T, int8_t>) {
    uint32_t integers[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      integers[i] = device::BitCast<uint32_t>(fminf(fmaxf(values[i], -128), 127) + kIntegerBias);
    }
    return Vector::From(integers);
  } else {
    return Vector::From(values);
  }
}

template <class T>
KERNELGATE_DEVICE void StoreValue(RealOf<T> value, T* to) {
  const RealOf<T> values[1] = {value};
  VectorOf<T>(values).Store(to);
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_VALUES_H_
