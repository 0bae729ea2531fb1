// Divides by a number that is known only at run time with a multiplication and a shift, as
// CUTLASS's FastDivmod does. Make a Divisor on the host and pass it to the kernel by value.
#ifndef KERNELGATE_RUNTIME_KERNEL_DIVISOR_H_
#define KERNELGATE_RUNTIME_KERNEL_DIVISOR_H_

#include <cstdint>

#include "kernelgate/runtime/host_device.h"

namespace kernelgate::device {

// The result is exact for divisors from 1 to kMax and dividends from 0 to kMax. The launcher checks
// both.
class Divisor {
 public:
  static constexpr int64_t kMax = INT32_MAX;

  constexpr Divisor() = default;
  constexpr explicit Divisor(int64_t value) : value_(static_cast<uint32_t>(value)) {
    while ((uint64_t{1} << shift_) < value_) ++shift_;
    // 2^(32 + shift) / value, rounded up, has 33 bits. The top bit is applied by adding the
    // dividend.
    multiplier_ = static_cast<uint32_t>((((uint64_t{1} << shift_) - value_) << 32) / value_ + 1);
  }

  KERNELGATE_HOST_DEVICE constexpr uint32_t value() const { return value_; }

  KERNELGATE_HOST_DEVICE constexpr uint32_t Quotient(uint32_t dividend) const {
    return (static_cast<uint32_t>(uint64_t{dividend} * multiplier_ >> 32) + dividend) >> shift_;
  }

  KERNELGATE_HOST_DEVICE constexpr uint32_t Remainder(uint32_t dividend) const {
    return dividend - Quotient(dividend) * value_;
  }

  // Returns the remainder and leaves the quotient in `index`. This splits the innermost coordinate
  // off a flat index.
  KERNELGATE_HOST_DEVICE constexpr uint32_t DivMod(uint32_t& index) const {
    const uint32_t whole = index;
    index = Quotient(whole);
    return whole - index * value_;
  }

 private:
  uint32_t value_ = 1;
  uint32_t multiplier_ = 1;
  uint32_t shift_ = 0;
};

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_DIVISOR_H_
