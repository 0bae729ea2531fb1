#include "kernelgate/testing/spec/encoding.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernelgate/runtime/harness/values.h"

namespace kernelgate::testing {
namespace {

constexpr uint64_t LowBits(int count) { return ~uint64_t{0} >> (64 - count); }
constexpr int Bias(const DTypeInfo& info) {
  return (1 << (info.exponent_bits - 1)) - (info.unsigned_zero ? 0 : 1);
}

// std::ldexp is several times slower, and references decode every operand.
double PowerOfTwo(int exponent) {
  return harness::BitCast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

int ExponentOf(double value) {
  return static_cast<int>((harness::BitCast<uint64_t>(value) >> 52) & 0x7ff) - 1023;
}

// InfoOf is a switch, which takes as long as the rest of a conversion.
const DTypeInfo& LookUp(DType type) {
  static constexpr auto kInfos = [] {
    std::array<DTypeInfo, std::size(kAllDTypes)> infos = {};
    for (const DType each : kAllDTypes) infos[static_cast<int>(each)] = InfoOf(each);
    return infos;
  }();
  return kInfos[static_cast<int>(type)];
}

bool IsSigned(DType integer_type) {
  return integer_type == kI8 || integer_type == kI16 || integer_type == kI32 ||
         integer_type == kI64;
}

double DecodeInteger(DType type, uint64_t bits) {
  const int unused = 64 - 8 * LookUp(type).bytes;
  const bool is_signed = IsSigned(type);
  const double value = is_signed
                           ? static_cast<double>(static_cast<int64_t>(bits << unused) >> unused)
                           : static_cast<double>(bits);
  if (std::abs(value) < (is_signed ? 0x1p63 : 0x1p64) || bits == Encode(type, value)) return value;
  return std::nextafter(value, 0);
}

}  // namespace

IntegerLimits LimitsOf(DType integer_type) {
  if (integer_type == kBool) return {0, 1};
  const double count = PowerOfTwo(8 * LookUp(integer_type).bytes);
  const double lowest = IsSigned(integer_type) ? -count / 2 : 0;
  return {lowest, lowest + count - 1};
}

IntegerLimits FiniteLimitsOf(DType type) {
  if (!IsFloat(type)) return LimitsOf(type);
  const uint64_t top = Encode(type, std::numeric_limits<double>::infinity());
  const double highest = Decode(type, LookUp(type).saturates ? top : top - 1);
  return {-highest, highest};
}

bool IsInexactInteger(DType type, double value) {
  if (type != kI64 && type != kU64) return false;
  const auto [lowest, highest] = LimitsOf(type);
  return std::abs(value) >= kMaxExactInteger && value > lowest && value < highest;
}

uint64_t Encode(DType type, double value) {
  const DTypeInfo& info = LookUp(type);
  if (info.exponent_bits > 0) return harness::EncodeFloat(info, value);
  const auto [lowest, highest] = LimitsOf(type);
  const double whole = std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), lowest, highest);
  if (info.bytes == 8 && whole == highest) return LowBits(IsSigned(type) ? 63 : 64);
  if (whole >= 0) return static_cast<uint64_t>(whole);
  return static_cast<uint64_t>(static_cast<int64_t>(whole)) & LowBits(8 * info.bytes);
}

double Decode(DType type, uint64_t bits) {
  if (type == kF64) return harness::BitCast<double>(bits);
  if (type == kF32) {
    // A NaN loses its sign, as in the other types.
    const auto value = harness::BitCast<float>(static_cast<uint32_t>(bits));
    return std::isnan(value) ? std::nan("") : value;
  }
  const DTypeInfo& info = LookUp(type);
  if (info.exponent_bits == 0) return DecodeInteger(type, bits);
  const uint64_t mantissa = bits & LowBits(info.mantissa_bits);
  const uint64_t exponent = (bits >> info.mantissa_bits) & LowBits(info.exponent_bits);
  const double sign = 1.0 - 2.0 * static_cast<double>(bits >> (8 * info.bytes - 1));
  if (info.unsigned_zero) {
    if (sign < 0 && exponent == 0 && mantissa == 0) return std::nan("");
  } else if (exponent == LowBits(info.exponent_bits) &&
             (!info.saturates || mantissa == LowBits(info.mantissa_bits))) {
    return mantissa == 0 ? sign * std::numeric_limits<double>::infinity() : std::nan("");
  }
  const uint64_t leading_one = exponent == 0 ? 0 : uint64_t{1} << info.mantissa_bits;
  return sign * static_cast<double>(leading_one | mantissa) *
         PowerOfTwo(std::max(static_cast<int>(exponent), 1) - Bias(info) - info.mantissa_bits);
}

double Spacing(DType type, double value) {
  const DTypeInfo& info = LookUp(type);
  if (info.exponent_bits == 0) return 1;
  if (!std::isfinite(value)) return 0;
  return PowerOfTwo(std::max(ExponentOf(value), 1 - Bias(info))) * PowerOfTwo(-info.mantissa_bits);
}

}  // namespace kernelgate::testing
