// IEEE half precision to and from float, several times faster than the compiler's library calls.

#ifndef KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_EMU_HALF_BITS_H_
#define KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_EMU_HALF_BITS_H_

#include <cstdint>

namespace kernelgate::emu::internal {

inline float HalfBitsToFloat(uint16_t half) {
  const uint32_t sign = (half & 0x8000u) << 16;
  const uint32_t magnitude = half & 0x7fffu;
  uint32_t bits = (magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
  if (magnitude < 0x400) {
    bits = __builtin_bit_cast(uint32_t, static_cast<float>(magnitude) * 0x1p-24f);
  }
  return __builtin_bit_cast(float, sign | bits);
}

// Rounds to nearest, ties to even.
inline uint16_t FloatToHalfBits(float value) {
  const uint32_t sign = __builtin_bit_cast(uint32_t, value) >> 16 & 0x8000;
  const uint32_t magnitude = __builtin_bit_cast(uint32_t, value) & 0x7fffffff;
  if (magnitude > 0x7f800000) return 0x7fff;
  if (magnitude >= 143u << 23) return sign | 0x7c00;
  if (magnitude < 113u << 23) {
    // Floats near 0.5 are spaced as subnormal halves are, so the addition does the rounding.
    const float shifted = __builtin_bit_cast(float, magnitude) + 0.5f;
    return sign | (__builtin_bit_cast(uint32_t, shifted) - __builtin_bit_cast(uint32_t, 0.5f));
  }
  return sign | (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
}

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_EMU_HALF_BITS_H_
