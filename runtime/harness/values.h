// Test data that is the same, bit for bit, on the host and on every device: the device fills
// gigabytes at once, and the host recomputes any element from its number.
//
// Conversions are done in integer arithmetic, so a reference shares none with its kernel.

#ifndef KERNELGATE_RUNTIME_HARNESS_VALUES_H_
#define KERNELGATE_RUNTIME_HARNESS_VALUES_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/host_device.h"

namespace kernelgate::harness {

template <class To, class From>
KERNELGATE_HOST_DEVICE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof(to));
  return to;
}

// The bits of the nearest float, ties to even; too large a value becomes infinity, or saturates.
KERNELGATE_HOST_DEVICE inline uint64_t EncodeFloat(const DTypeInfo& type, double value) {
  const auto bits = BitCast<uint64_t>(value);
  if (type.bytes == 8) return bits;
  constexpr uint64_t kOne = 1;
  const uint64_t sign = (bits >> 63) << (type.exponent_bits + type.mantissa_bits);
  const uint64_t infinity = ((kOne << type.exponent_bits) - 1) << type.mantissa_bits;
  const uint64_t all_ones = infinity | ((kOne << type.mantissa_bits) - 1);
  if (value != value) {
    if (type.unsigned_zero) return all_ones + 1;
    return type.saturates ? all_ones : infinity | (kOne << (type.mantissa_bits - 1));
  }
  const uint64_t limit = type.unsigned_zero ? all_ones : type.saturates ? all_ones - 1 : infinity;
  const uint64_t zero = type.unsigned_zero ? 0 : sign;

  const int bias = (1 << (type.exponent_bits - 1)) - (type.unsigned_zero ? 0 : 1);
  const int exponent = static_cast<int>((bits >> 52) & 0x7ff) - 1023 + bias;
  const int dropped = 52 - type.mantissa_bits + (exponent < 1 ? 1 - exponent : 0);
  if (dropped > 54) return zero;
  const uint64_t mantissa = (bits & ((kOne << 52) - 1)) | (kOne << 52);
  const uint64_t rounded =
      (mantissa + (kOne << (dropped - 1)) - 1 + ((mantissa >> dropped) & 1)) >> dropped;
  // The leading one of a normal number, and any carry, add into the exponent field.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent < 1 ? 0 : exponent - 1) << type.mantissa_bits) + rounded;
  if (magnitude == 0) return zero;
  return sign | (magnitude < limit ? magnitude : limit);
}

// splitmix64's finaliser: every input bit reaches every output bit.
KERNELGATE_HOST_DEVICE inline uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

KERNELGATE_HOST_DEVICE inline uint64_t Hash(uint64_t seed, uint64_t number) {
  return Mix(seed + (number + 1) * 0x9e3779b97f4a7c15);
}

// Uniform values: reals in [low, high), or whole numbers in [low, high].
struct Generator {
  uint64_t seed = 0;
  double low = 0;
  double high = 0;
  bool whole = false;
  // The elements before this one get other values, from the middle half of the range.
  int64_t narrow_until = 0;

  KERNELGATE_HOST_DEVICE double operator()(int64_t number) const {
    const bool narrow = number < narrow_until;
    uint64_t random = Hash(narrow ? ~seed : seed, number);
    if (narrow) random = (uint64_t{1} << 62) + (random >> 1);
    if (whole) {
      // This is the upper half of random * count, without the product of the two low words.
      const auto count = static_cast<uint64_t>(high - low) + 1;
      const uint64_t upper = random >> 32, lower = random & 0xffffffff;
      const uint64_t offset = upper * (count >> 32) + (upper * (count & 0xffffffff) >> 32) +
                              (lower * (count >> 32) >> 32);
      return low + static_cast<double>(static_cast<int64_t>(offset));
    }
    // 29 by 24 bits: the product is exact, so a fused multiply-add gives the same sum.
    const double fraction = static_cast<double>(random >> 35) * 0x1p-29;
    return low + fraction * static_cast<double>(static_cast<float>(high - low));
  }
};

inline constexpr int kMaxRank = 8;

// Where a tensor's elements lie, numbered in row-major order.
struct Layout {
  int rank = 0;
  int64_t extents[kMaxRank] = {};
  int64_t strides[kMaxRank] = {};
  int64_t count = 1;

  static Layout Packed(int64_t count) { return {1, {count}, {1}, count}; }

  KERNELGATE_HOST_DEVICE int64_t Offset(int64_t number) const {
    int64_t offset = 0;
    for (int axis = rank - 1; axis > 0; --axis) {
      offset += number % extents[axis] * strides[axis];
      number /= extents[axis];
    }
    return offset + number * strides[0];
  }
};

}  // namespace kernelgate::harness

#endif  // KERNELGATE_RUNTIME_HARNESS_VALUES_H_
