#include "kernelgate/runtime/kernel/divisor.h"

#include <cstdint>
#include <initializer_list>

#include "gtest/gtest.h"

namespace kernelgate::device {
namespace {

constexpr int64_t kMax = Divisor::kMax;

// The error grows with the dividend, and shows first next to a multiple.
void ExpectExact(int64_t value) {
  const Divisor divisor(value);
  const int64_t top = kMax / value * value;
  for (const int64_t near : {int64_t{0}, value, kMax / value / 2 * value, top, kMax}) {
    for (const int64_t dividend : {near - 1, near, near + 1}) {
      if (dividend < 0 || dividend > kMax) continue;
      auto index = static_cast<uint32_t>(dividend);
      ASSERT_EQ(divisor.Quotient(index), dividend / value) << dividend << " / " << value;
      ASSERT_EQ(divisor.Remainder(index), dividend % value) << dividend << " % " << value;
      ASSERT_EQ(divisor.DivMod(index), dividend % value);
      ASSERT_EQ(index, dividend / value);
    }
  }
}

TEST(DivisorTest, EverySmallDivisor) {
  for (int64_t value = 1; value <= 70'000 && !HasFailure(); ++value) ExpectExact(value);
}

TEST(DivisorTest, LargeDivisors) {
  for (int64_t power = 2; power < kMax; power *= 2) {
    for (const int64_t value : {power - 1, power, power + 1}) ExpectExact(value);
  }
  for (int64_t value = kMax; value > 0 && !HasFailure(); value -= 104'729) ExpectExact(value);
}

TEST(DivisorTest, DefaultIsOne) {
  EXPECT_EQ(Divisor().value(), 1U);
  EXPECT_EQ(Divisor().Quotient(kMax), kMax);
}

}  // namespace
}  // namespace kernelgate::device
