#include <algorithm>
#include <cmath>
#include <random>

#include "gtest/gtest.h"
#include "kernelgate/perf_gates/statistics/decide.h"
#include "kernelgate/perf_gates/statistics/distributions.h"

namespace kernelgate::perf_gates {
namespace {

const double kTolerance = std::log(1.03);
constexpr int kTrials = 200;

Comparison Normal(int processes, double noise, double change, std::mt19937& random) {
  std::normal_distribution normal(0.0, noise);
  Comparison c = {.paired = true, .tolerance = kTolerance};
  for (int i = 0; i < processes; ++i) {
    c.base.push_back(normal(random));
    c.head.push_back(normal(random) + change);
  }
  return c;
}

// Of any size, noise and change.
std::vector<Comparison> AnySuite(std::mt19937& random) {
  std::vector<Comparison> suite(1 + random() % 12);
  const int processes = 1 + static_cast<int>(random() % 14);
  std::uniform_real_distribution uniform(-1.0, 1.0);
  for (Comparison& c : suite) {
    c = Normal(processes, 0.01 * std::exp(4 * uniform(random)), 0.1 * uniform(random), random);
  }
  return suite;
}

TEST(Distributions, MatchPublishedTables) {
  EXPECT_NEAR(StudentCritical(0.025, 10), 2.228, 1e-3);
  EXPECT_NEAR(StudentTail(3.747, 4), 0.01, 1e-5);
  EXPECT_NEAR(FisherTail(3.326, 5, 10), 0.05, 1e-4);
  EXPECT_NEAR(LogChiSquaredMean(2), -0.5772, 1e-4);     // minus Euler's constant
  EXPECT_NEAR(LogChiSquaredVariance(2), 1.6449, 1e-4);  // pi^2 / 6
}

TEST(Summary, MatchesAWorkedExample) {
  EXPECT_DOUBLE_EQ(ProcessTime({9, 1, 3}), 2);
  // Winsorized to 2 2 3 4 4, whose squares about the mean sum to 4.
  const Summary summary = Summarize({100, 2, 3, 4, -50}, 1);
  EXPECT_DOUBLE_EQ(summary.center, 3);
  EXPECT_DOUBLE_EQ(summary.variance / summary.count, 4.0 / (3 * 2));
  EXPECT_EQ(summary.dof, 2);
}

TEST(Decide, FiguresAreFiniteAndAgreeWithTheOutcome) {
  std::mt19937 random(1);
  for (int trial = 0; trial < kTrials; ++trial) {
    for (const Decision& d : Decide(AnySuite(random))) {
      ASSERT_TRUE(d.low < d.change && d.change < d.high && std::isfinite(d.smallest_detectable));
      ASSERT_GE(d.threshold, kTolerance);
      ASSERT_TRUE(d.outcome != Decision::kSlower || d.change > d.threshold);
      ASSERT_TRUE(d.outcome != Decision::kPass ||
                  (d.change <= kTolerance && d.high < std::log(1.05)));
    }
  }
}

TEST(Decide, UnitsAndTheOrderOfCasesDoNotMatter) {
  std::mt19937 random(2);
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Comparison> suite = AnySuite(random);
    const std::vector<Decision> before = Decide(suite);
    for (Comparison& c : suite) {
      const auto unit = static_cast<double>(random() % 20);
      for (double& value : c.base) value += unit;
      for (double& value : c.head) value += unit;
    }
    std::reverse(suite.begin(), suite.end());
    const std::vector<Decision> after = Decide(suite);
    for (size_t i = 0; i < suite.size(); ++i) {
      ASSERT_EQ(before[i].outcome, after[suite.size() - 1 - i].outcome);
      ASSERT_NEAR(before[i].high, after[suite.size() - 1 - i].high, 1e-6);
    }
  }
}

TEST(Decide, SwappingTheSidesTurnsSlowerIntoFaster) {
  std::mt19937 random(3);
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Comparison> suite = AnySuite(random);
    const std::vector<Decision> before = Decide(suite);
    for (Comparison& c : suite) c.base.swap(c.head);
    const std::vector<Decision> after = Decide(suite);
    for (size_t i = 0; i < suite.size(); ++i) {
      ASSERT_NEAR(before[i].change, -after[i].change, 1e-12);
      ASSERT_EQ(before[i].outcome == Decision::kSlower, after[i].outcome == Decision::kFaster);
    }
  }
}

TEST(Decide, ALargerSlowdownIsStillCaught) {
  std::mt19937 random(4);
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Comparison> suite = AnySuite(random);
    if (Decide(suite)[0].outcome != Decision::kSlower) continue;
    for (double& value : suite[0].head) value += 1;
    ASSERT_EQ(Decide(suite)[0].outcome, Decision::kSlower);
  }
}

TEST(Decide, IntervalsCoverTheTruthAndTheDetectableSlowdownIsDetected) {
  std::mt19937 random(5);
  int covered = 0, caught = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Decision d = Decide({Normal(12, 0.05, 0, random)})[0];
    covered += d.low < 0 && 0 < d.high;
    caught +=
        Decide({Normal(12, 0.05, d.smallest_detectable, random)})[0].outcome == Decision::kSlower;
  }
  EXPECT_NEAR(covered, 950, 25);
  EXPECT_NEAR(caught, 770, 80);
}

TEST(Decide, AFewNoisyCasesDoNotBorrowTheCalmOfManySteadyOnes) {
  std::mt19937 random(6);
  int alarms = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<Comparison> suite(50);
    for (size_t i = 0; i < suite.size(); ++i) suite[i] = Normal(6, i < 3 ? 0.1 : 0.002, 0, random);
    alarms += std::ranges::count(Decide(suite), Decision::kSlower, &Decision::outcome) > 0;
  }
  EXPECT_LE(alarms, 10);
}

TEST(Decide, AVeryNoisyCaseIsNeverAPass) {
  std::mt19937 random(7);
  for (int trial = 0; trial < kTrials; ++trial) {
    ASSERT_NE(Decide({Normal(12, 0.25, 0, random)})[0].outcome, Decision::kPass);
  }
}

TEST(Decide, OneWildProcessHidesNoRegression) {
  std::mt19937 random(8);
  for (const int processes : {5, 6, 12}) {
    Comparison c = Normal(processes, 0.003, 0.08, random);
    c.base[1] += 1;
    EXPECT_EQ(Decide({c})[0].outcome, Decision::kSlower) << processes;
  }
}

TEST(Decide, WithOneProcessASideTwiceAsSlowFailsInASuiteOfAnySize) {
  std::vector<Comparison> suite(20000, {.base = {0}, .head = {0.1}, .tolerance = kTolerance});
  suite[0].head = {std::log(2.0)};
  const std::vector<Decision> decisions = Decide(suite);
  EXPECT_EQ(decisions[0].outcome, Decision::kSlower);
  EXPECT_EQ(decisions[1].outcome, Decision::kInconclusive);
}

}  // namespace
}  // namespace kernelgate::perf_gates
