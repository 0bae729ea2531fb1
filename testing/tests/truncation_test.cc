// Checks the bound on a sum against a model of how NVIDIA's tensor cores add.

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "kernelgate/testing/bounded.h"
#include "kernelgate/testing/model.h"
#include "kernelgate/testing/problem/definition.h"
#include "kernelgate/testing/spec/comparison.h"
#include "kernelgate/testing/spec/encoding.h"
#include "kernelgate/testing/verify/expected.h"

namespace kernelgate::testing {
namespace {

using internal::Truncation;
using Products = std::vector<double>;

double Truncated(double value, double largest, int fraction_bits) {
  if (largest == 0) return value;
  const double step = std::ldexp(1.0, std::ilogb(largest) - fraction_bits);
  return std::trunc(value / step) * step;
}

double OnTensorCores(const Products& products, Truncation unit) {
  double sum = 0;
  for (size_t first = 0; first < products.size(); first += unit.products_per_step) {
    Products addends = {sum};
    for (size_t i = first; i < std::min(first + unit.products_per_step, products.size()); ++i)
      addends.push_back(products[i]);
    const double largest = std::ranges::max(addends, {}, [](double x) { return std::abs(x); });
    sum = 0;
    for (const double addend : addends) sum += Truncated(addend, largest, 23 + unit.extra_bits);
    sum = Truncated(sum, sum, 23);
  }
  return sum;
}

Bounded Reference(const Products& products, Truncation unit) {
  internal::precision = {.truncation = unit};
  const Bounded sum =
      Sum(std::ssize(products), [&](int64_t i) { return Bounded(products[i]) * 1; });
  internal::precision = {};
  return sum;
}

class TruncationTest : public ::testing::TestWithParam<const char*> {
 protected:
  // Returns products of two f16 values between `low` and 1, of which the first is scaled.
  Products Draw(int count, double low, const std::function<double(int)>& scale) {
    const auto value = [&] { return low + (1 - low) * std::ldexp(random_(), -32); };
    Products products(count);
    for (int i = 0; i < count; ++i) {
      const double a = RoundTo(kF16, value() * scale(i));
      products[i] = a * RoundTo(kF16, value());
    }
    return products;
  }

  const Truncation unit_ = TruncationOf(GetParam());
  std::mt19937 random_;
};

TEST_P(TruncationTest, HoldsSumsThatRoundingsBoundWouldFail) {
  const std::function<double(int)> scales[] = {[](int) { return 1; },
                                               [](int) { return -1; },
                                               [](int i) { return i < 2 ? 1 : 0x1p-14; },
                                               [](int i) { return i < 4096 ? 1 : -0x1p-6; },
                                               [](int i) { return i % 2 == 0 ? 1 : -0x1p-6; },
                                               [](int i) { return i % 2 == 0 ? 0 : 1; }};
  int beyond_roundings = 0;
  for (const auto& scale : scales) {
    for (const int count : {3, 512, 8192, 65536}) {
      Products products = Draw(count, 0, scale);
      const Bounded bound = Reference(products, unit_);
      beyond_roundings +=
          int{!Accepts(kF32, Reference(products, {}), OnTensorCores(products, unit_))};
      EXPECT_TRUE(Accepts(kF32, bound, OnTensorCores(products, unit_))) << count;
      std::ranges::reverse(products);
      EXPECT_TRUE(Accepts(kF32, bound, OnTensorCores(products, unit_))) << count << " reversed";
    }
  }
  EXPECT_GE(beyond_roundings, 8);
}

TEST_P(TruncationTest, StillCatchesMostDroppedTerms) {
  constexpr int kTrials = 500;
  int caught = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    Products products = Draw(1024, trial % 2 == 0 ? -1 : 0, [](int) { return 1; });
    const Bounded bound = Reference(products, unit_);
    ASSERT_TRUE(Accepts(kF32, bound, OnTensorCores(products, unit_)));
    products.pop_back();
    caught += int{!Accepts(kF32, bound, OnTensorCores(products, unit_))};
  }
  EXPECT_GT(caught, kTrials * 0.88);
}

TEST_P(TruncationTest, NegligibleTermsCancelNoLosses) {
  Products products(1 << 17, -0x1p-40);
  // Each of these lies just below the last bit that is kept.
  for (size_t i = 0; i < products.size(); i += 2)
    products[i] = std::ldexp(0.99, -23 - unit_.extra_bits);
  products[0] = 1;
  EXPECT_TRUE(Accepts(kF32, Reference(products, unit_), OnTensorCores(products, unit_)));
}

TEST_P(TruncationTest, ARoundedSumKeepsItsBound) {
  const auto one = [](int64_t) { return 1; };
  const double rounded = Sum(4096, one).error;
  internal::precision = {.truncation = unit_};
  EXPECT_EQ(RoundedSum(4096, one).error, rounded);
  EXPECT_GT(Sum(4096, one).error, 10 * rounded);
  internal::precision = {};
}

INSTANTIATE_TEST_SUITE_P(Chips, TruncationTest, ::testing::Values("sm_70", "sm_80", "sm_90"));

TEST(TruncationOfTest, OnlyNvidiaTruncates) {
  EXPECT_EQ(TruncationOf("sm_120").products_per_step, 16);
  EXPECT_EQ(TruncationOf("gfx942").products_per_step, 0);
}

// Defines y from two inputs, with `flops` for each of its elements.
void Define(Problem& q, DType type, double flops, int64_t columns = 4) {
  q.In("a", type, {8, 256});
  q.In("b", type, {256, columns});
  q.Expect(q.Out("y", kF32, {8, columns}), [](const Index&) { return 0; });
  q.Launch([](Stream) { return LaunchStatus::Ok(); });
  q.Flops(8 * static_cast<double>(columns) * flops);
}

std::vector<bool> Truncates(const std::function<void(Problem&)>& define) {
  Definition definition;
  Problem q(definition);
  define(q);
  definition.truncation = TruncationOf("sm_90");
  std::vector<bool> answers;
  answers.reserve(definition.expectations.size());
  for (const Expectation& each : definition.expectations)
    answers.push_back(PrecisionOf(definition, each).truncation.products_per_step > 0);
  return answers;
}

TEST(TruncationOfTest, AppliesOnlyToLongProductsOfNarrowInputs) {
  EXPECT_EQ(Truncates([](Problem& q) { Define(q, kBF16, 512); }), std::vector{true});
  EXPECT_EQ(Truncates([](Problem& q) { Define(q, kF32, 512); }), std::vector{false});
  EXPECT_EQ(Truncates([](Problem& q) { Define(q, kF16, 512, 1); }), std::vector{false});
  EXPECT_EQ(Truncates([](Problem& q) { Define(q, kF16, 8, 4096); }), std::vector{false});
  EXPECT_EQ(Truncates([](Problem& q) { Define(q, kF16, 8); }), std::vector{false});
  EXPECT_EQ(Truncates([](Problem& q) {
              Model model(q);
              model.Add("product", [](Problem& layer) { Define(layer, kF16, 512); });
              model.Add("norm", [](Problem& layer) { Define(layer, kF16, 0); });
            }),
            (std::vector{true, false}));
}

}  // namespace
}  // namespace kernelgate::testing
