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

TEST(ErrorRates, HoldWithFewProcessesCountingEveryFailure) {
  for (const char* name : {"h100", "h200"}) {
    for (const int processes : {3, 6}) {
      EXPECT_LE(CountFalseAlarms(Kernelgate, Recorded(name), processes, 1000), 10)
          << name << ", " << processes;
    }
  }
}

TEST(ErrorRates, ThreeProcessesDoNotConvictAShortCaseOfALaunchsOverhead) {
  const auto steady = [](double base, double head) {
    return CaseTrial{Processes(3, Repetitions(10, base)), Processes(3, Repetitions(10, head))};
  };
  Trial trial(30, steady(1e5, 1e5));
  trial[0] = steady(2200, 2380);
  trial[1] = steady(1e5, 1.05e5);
  const std::vector<Call> calls = Kernelgate(trial);
  EXPECT_EQ(calls[0], Call::kInconclusive);
  EXPECT_EQ(calls[1], Call::kSlower);
}

TEST(ErrorRates, ASlowdownByAHalfAlwaysFailsHoweverFewTheProcesses) {
  EXPECT_NEAR(ScoreRule(Kernelgate, Recorded("h100"), 2, 0.5, 300).caught, 1, 1e-9);
}

TEST(ErrorRates, HoldWhenOnlySuspectsAreMeasuredAgain) {
  const Score score = ScoreRule(KernelgateScreened, Recorded("h100"), 12, 0.05, 300);
  EXPECT_LE(score.false_alarms, 0.01);
  EXPECT_GE(score.caught, 0.9);
}

TEST(ErrorRates, TheUsualRulesCryWolfOnTheSameData) {
  EXPECT_GT(ScoreRule(UTest, Recorded("h100"), 12, 0.05, 30).false_alarms, 0.8);
  EXPECT_GT(ScoreRule(FixedLimit(0.01), Recorded("h200"), 12, 0.05, 30).false_alarms, 0.5);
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
