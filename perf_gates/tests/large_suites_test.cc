// Checks the false-alarm rates of suites of hundreds of cases, which takes minutes.

#include <cmath>

#include "gtest/gtest.h"
#include "kernelgate/perf_gates/study/rules.h"

namespace kernelgate::perf_gates {
namespace {

// The chance of so few alarms, if each suite failed with a chance of 1%.
double ChanceAtOnePercent(int most_alarms, int trials) {
  double sum = 0, term = std::pow(0.99, trials);
  for (int alarms = 0; alarms <= most_alarms; ++alarms) {
    sum += term;
    term *= (trials - alarms) / (alarms + 1.0) / 99;
  }
  return sum;
}

// An observed share of 1% or less would not show that the rate is. Each test here rules out the
// other side of 1% with 95% confidence, and has trials enough to do so with any but a rare seed.
TEST(ErrorRates, AreUnderOnePercentForMergedShards) {
  const int alarms = CountFalseAlarms(KernelgateSharded(16), Simulated({.cases = 200}), 12, 3000);
  EXPECT_LT(ChanceAtOnePercent(alarms, 3000), 0.05) << alarms << " alarms";
}

TEST(ErrorRates, AreOverOnePercentForManySeparateGates) {
  const Rule separate = KernelgateSharded(50, /*share_the_rate=*/false);
  const int alarms = CountFalseAlarms(separate, Simulated({.cases = 200}), 12, 1000);
  EXPECT_GT(ChanceAtOnePercent(alarms - 1, 1000), 0.95) << alarms << " alarms";
}

TEST(ErrorRates, AThousandUnchangedCasesWithDriftHeavyTailsAndTwoModesPass) {
  EXPECT_LE(ScoreRule(Kernelgate, Simulated({}), 12, 0.05, 100).false_alarms, 0.01);
}

}  // namespace
}  // namespace kernelgate::perf_gates
