// The rates that docs/method.md promises, on fewer trials than //perf_gates/study runs.

#include <algorithm>

#include "gtest/gtest.h"
#include "kernelgate/perf_gates/study/rules.h"

namespace kernelgate::perf_gates {
namespace {

Workload Recorded(const std::string& name) {
  return Resampled(*ReadRecording("perf_gates/study/recordings/" + name + ".txt"));
}

TEST(ErrorRates, HoldOnTheQuietRecording) {
  const Score score = ScoreRule(Kernelgate, Recorded("h100"), 12, 0.05, 600);
  EXPECT_LE(score.false_alarms, 0.01);
  EXPECT_GE(score.caught, 0.95);
}

TEST(ErrorRates, HoldOnTheNoisyRecordingWhereAMissReadsInconclusive) {
  const Score score = ScoreRule(Kernelgate, Recorded("h200"), 12, 0.05, 900);
  EXPECT_LE(score.false_alarms, 0.01);
  EXPECT_GE(score.caught, 0.85);
  EXPECT_LE(score.passed, 0.01);
}

TEST(ErrorRates, HoldWhenOnlySuspectsAreMeasuredAgain) {
  const Score score = ScoreRule(KernelgateScreened, Recorded("h100"), 12, 0.05, 300);
  EXPECT_LE(score.false_alarms, 0.01);
  EXPECT_GE(score.caught, 0.9);
}

TEST(ErrorRates, HoldForMergedShardsButNotForAsManySeparateGates) {
  const Workload suite = Simulated({.cases = 200});
  EXPECT_LE(ScoreRule(KernelgateSharded(16), suite, 12, 0.05, 334).false_alarms, 0.01);
  EXPECT_GT(ScoreRule(KernelgateSharded(16, false), suite, 12, 0.05, 334).false_alarms, 0.02);
}

TEST(ErrorRates, TheUsualRulesCryWolfOnTheSameData) {
  EXPECT_GT(ScoreRule(UTest, Recorded("h100"), 12, 0.05, 30).false_alarms, 0.8);
  EXPECT_GT(ScoreRule(FixedLimit(0.01), Recorded("h200"), 12, 0.05, 30).false_alarms, 0.5);
}

TEST(ErrorRates, AThousandUnchangedCasesWithDriftHeavyTailsAndTwoModesPass) {
  EXPECT_LE(ScoreRule(Kernelgate, Simulated({}), 12, 0.05, 100).false_alarms, 0.01);
}

TEST(ErrorRates, ASteadyCaseThatSlowsByLessThanTheTolerancePasses) {
  const Simulation steady = {
      .cases = 30, .most_noise = 0.004, .heavy_tails = false, .two_mode_share = 0, .drift = 0};
  EXPECT_NEAR(ScoreRule(Kernelgate, Simulated(steady), 12, 0.025, 100).passed, 1, 1e-9);
}

TEST(ErrorRates, DriftPassesButASlowdownOfEveryCaseByAsMuchFails) {
  const Workload drifting =
      Simulated({.cases = 50, .most_noise = 0.01, .heavy_tails = false, .two_mode_share = 0});
  std::mt19937_64 random(1);
  Trial trial = drifting(12, random);
  EXPECT_EQ(std::ranges::count(Kernelgate(trial), Call::kPass), 50);
  for (CaseTrial& c : trial) {
    for (Repetitions& repetitions : c.head) {
      for (double& value : repetitions) value *= 1.12;
    }
  }
  EXPECT_EQ(std::ranges::count(Kernelgate(trial), Call::kSlower), 50);
}

}  // namespace
}  // namespace kernelgate::perf_gates
