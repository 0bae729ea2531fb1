// Defines the element types of device code, and the vectors that load or store several elements
// with one instruction.

#ifndef KERNELGATE_RUNTIME_KERNEL_ELEMENT_H_
#define KERNELGATE_RUNTIME_KERNEL_ELEMENT_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// These types are for storage only, and arithmetic is done in f32. The vendors' own types differ
// from each other, and older HIP has no bf16.
enum class Half : uint16_t {};
enum class BFloat16 : uint16_t {};
// Float8 is E4M3, and BFloat8 is E5M2.
enum class Float8 : uint8_t {};
enum class BFloat8 : uint8_t {};
// Fnuz8 holds either of gfx942's 8-bit floats, which only its matrix instructions read.
enum class Fnuz8 : uint8_t {};

// Calls `function` with a value of the element type for f32, f16 or bf16.
template <class Function>
LaunchStatus WithFloatType(DType type, Function function) {
  if (type == kF32) return function(float{});
  if (type == kF16) return function(Half{});
  if (type == kBF16) return function(BFloat16{});
  return LaunchStatus::Unsupported("the element type must be f32, f16 or bf16");
}

template <class To, class From>
KERNELGATE_DEVICE To BitCast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof(To));
  return to;
}

// Returns the value of the element in the low bits of `word`.
template <class T>
KERNELGATE_DEVICE float Decode(uint32_t word) {
  if constexpr (std::is_same_v<T, float>) {
    return BitCast<float>(word);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return BitCast<float>(word << 16);
  } else if constexpr (std::is_same_v<T, int8_t>) {
    return static_cast<int8_t>(word);
  } else if constexpr (std::is_same_v<T, BFloat8>) {
    return Decode<Half>(word << 8);
  } else if constexpr (std::is_same_v<T, Float8>) {
    // The fields move into an f16, whose exponent bias is larger by 8.
    const uint32_t magnitude = word & 0x7f;
    return Decode<Half>(magnitude == 0x7f ? 0x7fff : (word & 0x80) << 8 | magnitude << 7) * 256;
  } else {
    static_assert(std::is_same_v<T, Half>);
    const auto bits = static_cast<uint16_t>(word);
#if defined(KERNELGATE_CUDA)
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    return static_cast<float>(BitCast<_Float16>(bits));
#endif
  }
}

// Returns the bits of `value` as a T. Floats round to nearest even, Float8 saturates, and integers
// keep their low bits.
template <class T, class Value>
KERNELGATE_DEVICE uint32_t Encode(Value value) {
  if constexpr (std::is_same_v<T, int8_t>) {
    return static_cast<uint8_t>(value);
  } else if constexpr (std::is_same_v<T, float>) {
    return BitCast<uint32_t>(value);
  } else if constexpr (std::is_same_v<T, Float8>) {
#if KERNELGATE_SM >= 90
    uint16_t pair;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(value));
    return pair & 0xff;
#else
    const auto bits = BitCast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffff;
    if (magnitude > 0x7f800000) return 0x7f;
    // Below 2^-6, adding 2^14 rounds to the subnormals' spacing of 2^-9.
    const uint32_t rounded =
        magnitude < 0x3c800000 ? BitCast<uint32_t>(BitCast<float>(magnitude) + 0x1p14f) & 0xf
                               : ((magnitude + 0x7ffff + (magnitude >> 20 & 1)) >> 20) - (120 << 3);
    return (bits >> 24 & 0x80) | (rounded < 0x7e ? rounded : 0x7e);
#endif
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    const auto bits = BitCast<uint32_t>(value);
    // Rounding would carry some NaNs over into zero or infinity.
    if ((bits & 0x7fffffff) > 0x7f800000) return 0x7fff;
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  } else {
    static_assert(std::is_same_v<T, Half>);
#if defined(KERNELGATE_CUDA)
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    return BitCast<uint16_t>(static_cast<_Float16>(value));
#endif
  }
}

// Encodes as many values as fill a word, the first in the low bits.
template <class T, class Value>
KERNELGATE_DEVICE uint32_t EncodeWord(const Value* values) {
  uint32_t word = 0;
  if constexpr (KERNELGATE_SM >= 80 && sizeof(T) == 2) {
#if KERNELGATE_SM >= 80
    if constexpr (std::is_same_v<T, Half>) {
      asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(values[0]), "f"(values[1]));
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(values[0]), "f"(values[1]));
    }
#endif
  } else {
#pragma unroll
    for (unsigned i = 0; i < 4 / sizeof(T); ++i) word |= Encode<T>(values[i]) << i * 8 * sizeof(T);
  }
  return word;
}

// The widest load or store moves kVectorBytes, which is kVectorWidth<T> elements.
inline constexpr int kVectorBytes = 16;
template <class T>
inline constexpr int kVectorWidth = kVectorBytes / sizeof(T);

// A vector is kWidth consecutive elements, aligned to their total size like a float4. It holds them
// as raw words, so that narrow elements share registers.
template <class T, int kWidth = kVectorWidth<T>>
struct alignas(kWidth * sizeof(T)) Vector {
  static constexpr int kBytes = kWidth * sizeof(T);
  static constexpr int kPerWord = 4 / sizeof(T);
  static constexpr int kElementBits = 8 * sizeof(T);
  static_assert(kWidth == 1 || kBytes % 4 == 0);
  using Word =
      std::conditional_t<kBytes == 1, uint8_t, std::conditional_t<kBytes == 2, uint16_t, uint32_t>>;

  Word words[kBytes / sizeof(Word)];

  static KERNELGATE_DEVICE Vector Load(const void* from) {
    return *static_cast<const Vector*>(from);
  }
  KERNELGATE_DEVICE void Store(void* to) const { *static_cast<Vector*>(to) = *this; }

  // Reads only the first `count` elements, from any address, and makes the others zero.
  static KERNELGATE_DEVICE Vector LoadFirst(const T* from, int count) {
    Vector vector = {};
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (i < count) vector.Insert(i, Vector<T, 1>::Load(from + i).words[0]);
    }
    return vector;
  }

  template <class Value>
  static KERNELGATE_DEVICE Vector From(const Value (&values)[kWidth]) {
    Vector vector;
    if constexpr (kWidth == 1) {
      vector.words[0] = static_cast<Word>(Encode<T>(values[0]));
    } else {
#pragma unroll
      for (int i = 0; i < kBytes / 4; ++i) vector.words[i] = EncodeWord<T>(values + i * kPerWord);
    }
    return vector;
  }

  KERNELGATE_DEVICE uint32_t Bits(int i) const {
    return words[i / kPerWord] >> i % kPerWord * kElementBits & ~0u >> (32 - kElementBits);
  }
  // Sets the bits of element `i`, which must still be zero.
  KERNELGATE_DEVICE void Insert(int i, uint32_t bits) {
    words[i / kPerWord] |= bits << i % kPerWord * kElementBits;
  }
  KERNELGATE_DEVICE float operator[](int i) const { return Decode<T>(Bits(i)); }
};

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_ELEMENT_H_
