// Loads a thread's channels of a pixel, converts them to f32 and back, and stores them.
#ifndef KERNELGATE_KERNELS_WINDOW_CHANNELS_H_
#define KERNELGATE_KERNELS_WINDOW_CHANNELS_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels::window {

inline LaunchStatus CheckElementType(DType type) {
  if (type == kF32 || type == kF16 || type == kBF16 || type == kI8 || type == kF8) return {};
  return LaunchStatus::Unsupported("window: the element type must be f32, f16, bf16, i8 or f8");
}

template <class Function>
LaunchStatus WithElementType(DType type, Function function) {
  if (type == kI8) return function(int8_t{});
  if (type == kF8) return function(device::Float8{});
  return device::WithFloatType(type, function);
}

// At this magnitude a float's ulp is 1, so its low bits hold an integer. Adding or subtracting the
// bias is several times faster than a conversion.
inline constexpr float kIntegerBias = 0x1.8p23f;

// Returns the result in the low byte.
KERNELGATE_DEVICE uint32_t RoundToInt8(float value) {
  return device::BitCast<uint32_t>(fminf(fmaxf(value, -128), 127) + kIntegerBias);
}

template <class T>
KERNELGATE_DEVICE void DecodeWord(uint32_t word, float* values) {
  if constexpr (std::is_same_v<T, int8_t>) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const uint32_t biased =
          __byte_perm(word ^ 0x80808080, device::BitCast<uint32_t>(+kIntegerBias), 0x7640 + i);
      values[i] = device::BitCast<float>(biased) - (kIntegerBias + 128);
    }
#if KERNELGATE_SM >= 90
  } else if constexpr (std::is_same_v<T, device::Float8>) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      uint32_t halves;
      asm("cvt.rn.f16x2.e4m3x2 %0, %1;"
          : "=r"(halves)
          : "h"(static_cast<uint16_t>(word >> 16 * i)));
      DecodeWord<device::Half>(halves, values + 2 * i);
    }
#endif
  } else {
#pragma unroll
    for (unsigned i = 0; i < 4 / sizeof(T); ++i) {
      values[i] = device::Decode<T>(word >> i * 8 * sizeof(T));
    }
  }
}

template <class T>
KERNELGATE_DEVICE uint32_t RoundToWord(const float* values) {
  if constexpr (std::is_same_v<T, int8_t>) {
    return __byte_perm(__byte_perm(RoundToInt8(values[0]), RoundToInt8(values[1]), 0x40),
                       __byte_perm(RoundToInt8(values[2]), RoundToInt8(values[3]), 0x40), 0x5410);
#if KERNELGATE_SM >= 90
  } else if constexpr (std::is_same_v<T, device::Float8>) {
    uint32_t word;
    asm("{ .reg .b16 low, high; cvt.rn.satfinite.e4m3x2.f32 low, %2, %1;"
        "  cvt.rn.satfinite.e4m3x2.f32 high, %4, %3; mov.b32 %0, {low, high}; }"
        : "=r"(word)
        : "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]));
    return word;
#endif
  } else {
    return device::EncodeWord<T>(values);
  }
}

// Accesses kCount consecutive channels with one instruction. `at` counts such vectors.
template <class T, int kCount = device::kVectorWidth<T>>
struct ChannelVector {
  static constexpr int kWidth = kCount;
  using Raw = device::Vector<T, kWidth>;

  KERNELGATE_DEVICE bool IsInteger() const { return std::is_same_v<T, int8_t>; }

  KERNELGATE_DEVICE Raw Load(const void* tensor, int64_t at) const {
    return static_cast<const Raw*>(tensor)[at];
  }
  KERNELGATE_DEVICE void Widen(const Raw& raw, float (&values)[kWidth]) const {
#pragma unroll
    for (int i = 0; i < Raw::kBytes / 4; ++i)
      DecodeWord<T>(raw.words[i], values + i * Raw::kPerWord);
  }
  KERNELGATE_DEVICE Raw Round(const float (&values)[kWidth]) const {
    Raw raw;
#pragma unroll
    for (int i = 0; i < Raw::kBytes / 4; ++i)
      raw.words[i] = RoundToWord<T>(values + i * Raw::kPerWord);
    return raw;
  }
  KERNELGATE_DEVICE void Store(const Raw& raw, void* tensor, int64_t at) const {
    static_cast<Raw*>(tensor)[at] = raw;
  }
};

// Accesses one channel at a time, which works for any count and alignment. The type is a run-time
// value, so that one kernel serves them all.
struct OneChannel {
  static constexpr int kWidth = 1;
  using Raw = uint32_t;

  DType type;
  int bytes;

  explicit OneChannel(DType type) : type(type), bytes(SizeOf(type)) {}

  KERNELGATE_DEVICE bool IsInteger() const { return type == kI8; }

  KERNELGATE_DEVICE Raw Load(const void* tensor, int64_t at) const {
    if (bytes == 4) return static_cast<const uint32_t*>(tensor)[at];
    if (bytes == 2) return static_cast<const uint16_t*>(tensor)[at];
    return static_cast<const uint8_t*>(tensor)[at];
  }
  KERNELGATE_DEVICE void Widen(Raw raw, float (&values)[1]) const {
    using namespace device;
    values[0] = type == kF32    ? Decode<float>(raw)
                : type == kF16  ? Decode<Half>(raw)
                : type == kBF16 ? Decode<BFloat16>(raw)
                : type == kI8   ? Decode<int8_t>(raw)
                                : Decode<Float8>(raw);
  }
  KERNELGATE_DEVICE Raw Round(const float (&values)[1]) const {
    using namespace device;
    return type == kF32    ? Encode<float>(values[0])
           : type == kF16  ? Encode<Half>(values[0])
           : type == kBF16 ? Encode<BFloat16>(values[0])
           : type == kI8   ? RoundToInt8(values[0])
                           : Encode<Float8>(values[0]);
  }
  KERNELGATE_DEVICE void Store(Raw raw, void* tensor, int64_t at) const {
    if (bytes == 4) {
      static_cast<uint32_t*>(tensor)[at] = raw;
    } else if (bytes == 2) {
      static_cast<uint16_t*>(tensor)[at] = static_cast<uint16_t>(raw);
    } else {
      static_cast<uint8_t*>(tensor)[at] = static_cast<uint8_t>(raw);
    }
  }
};

// Holds the argmax of each of a thread's channels.
template <int kWidth>
struct Indices {
  static constexpr int kPerVector = kWidth < 4 ? kWidth : 4;
  using Vector = device::Vector<int32_t, kPerVector>;

  Vector vectors[kWidth / kPerVector];

  static KERNELGATE_DEVICE Indices Load(const int32_t* tensor, int64_t at) {
    Indices indices;
#pragma unroll
    for (int i = 0; i < kWidth / kPerVector; ++i) {
      indices.vectors[i] = Vector::Load(tensor + at * kWidth + i * kPerVector);
    }
    return indices;
  }
  KERNELGATE_DEVICE void Store(int32_t* tensor, int64_t at) const {
#pragma unroll
    for (int i = 0; i < kWidth / kPerVector; ++i) {
      vectors[i].Store(tensor + at * kWidth + i * kPerVector);
    }
  }

  KERNELGATE_DEVICE uint32_t& operator[](int i) {
    return vectors[i / kPerVector].words[i % kPerVector];
  }
  KERNELGATE_DEVICE uint32_t operator[](int i) const {
    return vectors[i / kPerVector].words[i % kPerVector];
  }
};

// Divides by the number of taps.
class Average {
 public:
  explicit Average(int64_t taps) : taps_(static_cast<float>(taps)), inverse_(1 / taps_) {}

  template <class Channels>
  KERNELGATE_DEVICE void Apply(const Channels& channels, float (&sums)[Channels::kWidth]) const {
#pragma unroll
    for (float& sum : sums) {
      const float mean = sum * inverse_;
      // The correction makes halves exact, so that they round to the even integer.
      sum = channels.IsInteger() ? fmaf(fmaf(-mean, taps_, sum), inverse_, mean) : mean;
    }
  }

 private:
  float taps_;
  float inverse_;
};

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_CHANNELS_H_
