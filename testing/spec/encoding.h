// Converts between doubles and the bits of each element type, on the host.

#ifndef KERNELGATE_TESTING_SPEC_ENCODING_H_
#define KERNELGATE_TESTING_SPEC_ENCODING_H_

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "kernelgate/runtime/dtype.h"

namespace kernelgate::testing {

// Returns the bits of the nearest value of `type`, ties to even. Integers saturate.
uint64_t Encode(DType type, double value);
// Only the limits of a 64-bit integer type decode to those limits.
double Decode(DType type, uint64_t bits);

// Equals Decode(Encode(value)), but is fast enough for every operand of a reference.
inline double RoundTo(DType type, double value) {
  struct Format {
    int dropped_bits;
    // Below this exponent, either way from 0, a value is normal and cannot round to an overflow.
    int bias;
  };
  static constexpr auto kFormats = [] {
    std::array<Format, std::size(kAllDTypes)> formats = {};
    for (const DType each : kAllDTypes) {
      const DTypeInfo info = InfoOf(each);
      formats[static_cast<int>(each)] = {52 - info.mantissa_bits,
                                         (1 << info.exponent_bits) / 2 - 1};
    }
    return formats;
  }();
  if (type == kF64) return value;
  const auto [dropped, bias] = kFormats[static_cast<int>(type)];
  const auto bits = std::bit_cast<uint64_t>(value);
  if (std::abs(static_cast<int>((bits >> 52) & 0x7ff) - 1023) >= bias)
    return Decode(type, Encode(type, value));
  const uint64_t unit = uint64_t{1} << dropped;
  return std::bit_cast<double>((bits + unit / 2 - 1 + ((bits >> dropped) & 1)) & -unit);
}

// Returns the distance between neighbouring values of `type` around `value`.
double Spacing(DType type, double value);

struct IntegerLimits {
  double lowest;
  double highest;
};
// The highest value of a 64-bit type is rounded up to a power of two.
IntegerLimits LimitsOf(DType integer_type);

// Returns the lowest and the highest finite value of any type.
IntegerLimits FiniteLimitsOf(DType type);

// References compute in doubles, which cannot tell whole numbers apart from here on.
inline constexpr double kMaxExactInteger = 0x1p53;
// Whether `value` stands for several integers of `type`. The type's limits stand for themselves.
bool IsInexactInteger(DType type, double value);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_ENCODING_H_
