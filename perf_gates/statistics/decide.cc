#include "kernelgate/perf_gates/statistics/decide.h"

#include <algorithm>
#include <cmath>

#include "kernelgate/perf_gates/statistics/distributions.h"
#include "kernelgate/perf_gates/statistics/estimate.h"

namespace kernelgate::perf_gates {
namespace {

// A screened suite is judged after every round, and each look is another chance to be wrong.
constexpr double kCostOfRepeatedLooks = 4;
// A pass rules out a slowdown of this many tolerances.
constexpr double kRuledOutByPass = 1.5;
// A noisy case that measures within this tolerance is given up after this many processes. A finer
// tolerance gets more, as their number must grow with its inverse square.
constexpr double kUsualTolerance = 0.03;
constexpr double kProcessesToGiveUp = 8;
constexpr double kNormalQuantile80 = 0.8416;

// With one process a side, the noise is taken to be that of a poor machine...
constexpr double kAssumedNoise = 0.04;
constexpr double kAssumedNoisePerHint = 3;
constexpr double kAssumedDof = 10;
// ...but 1.65x is a slowdown in a suite of any size, unless repetitions scatter as widely.
constexpr double kBeyondAnyProcessNoise = 0.5;

// About one GPU case in ten lands at either of two speeds by process.
constexpr double kTwoModeShare = 0.1;

void AssumeNoise(const Comparison& c, Estimate& estimate) {
  estimate.variance = std::pow(std::max(kAssumedNoise, kAssumedNoisePerHint * c.noise_hint), 2);
  estimate.dof = kAssumedDof;
}

// Bonferroni's correction, but a case too steady to cross its tolerance by chance leaves its share
// to the others. Returns the level at which the sum of min(level, chance to cross) is `rate`.
double LevelPerCase(const std::vector<Comparison>& suite, const std::vector<Estimate>& estimates,
                    double rate) {
  std::vector<double> chances(suite.size());
  for (size_t i = 0; i < suite.size(); ++i) {
    chances[i] = StudentTail(suite[i].tolerance / estimates[i].StandardError(), estimates[i].dof);
  }
  std::sort(chances.begin(), chances.end());
  double level = 0;
  for (size_t i = 0; i < chances.size(); ++i) {
    level = std::max(level, rate / static_cast<double>(chances.size() - i));
    rate -= chances[i];
  }
  return level;
}

double SlowShare(const std::vector<double>& values, const Modes& modes) {
  const auto slow = std::count_if(values.begin(), values.end(),
                                  [&](double value) { return value > modes.boundary; });
  return static_cast<double>(slow) / static_cast<double>(values.size());
}

// A tenth or less at the other speed is an outlier, not a mode.
bool VisitsBoth(const std::vector<double>& values, const Modes& modes) {
  return !values.empty() && SlowShare(values, modes) > 0.1 && SlowShare(values, modes) < 0.9;
}

// With few processes, a two-speed case may by chance be fast in every base and slow in every head.
// Cases that split as cleanly, but across the sides, show whether this suite has enough of them to
// matter. Returns the change that such a chance could explain.
double ChangeExplainedByModes(const std::vector<Comparison>& suite,
                              const std::vector<Estimate>& estimates, double level, double rate) {
  double widest = 0, expected_alarms = 0, lookalikes = 0;
  for (size_t i = 0; i < suite.size(); ++i) {
    const Comparison& c = suite[i];
    const std::optional<Modes>& modes = estimates[i].modes;
    if (!modes || !VisitsBoth(c.base, *modes)) continue;
    const auto bases = static_cast<double>(c.base.size());
    const auto heads = static_cast<double>(c.head.size());
    const double slow = SlowShare(c.base, *modes) * bases + SlowShare(c.head, *modes) * heads;
    const double gap = modes->slow - modes->fast;
    const double error = std::hypot(modes->scatter, kMinNoise) * std::sqrt(estimates[i].weight);
    if (std::abs(slow - heads) > 0.5 || StudentTail(gap / error, estimates[i].dof) > 10 * level)
      continue;
    widest = std::max(widest, gap);
    expected_alarms += heads * std::beta(bases + 1, heads);  // 1 / the ways to choose the heads
    ++lookalikes;
  }
  return lookalikes >= 3 && expected_alarms > rate ? 1.25 * widest : 0;
}

// The same chance, from two-speed cases that have not shown themselves: one that is fast in every
// base and slow in every head looks perfectly steady.
double ChangeExplainedByUnseenModes(const Comparison& c, size_t cases, double rate) {
  if (c.stored && c.stored->count == 0) return 0;
  const auto bases = static_cast<double>(c.stored ? c.stored->count : std::ssize(c.base));
  // The beta function is the chance of such a split, over all the shares that a slow mode may have.
  const double expected_alarms = kTwoModeShare * static_cast<double>(cases) *
                                 std::beta(bases + 1, static_cast<double>(c.head.size()) + 1);
  return expected_alarms > rate ? std::log1p(c.usual_mode_gap) : 0;
}

bool IsGross(const Comparison& c, double change) {
  // A case that is slow in most processes counts by those, however fast it is in the others.
  if (std::ssize(c.head) >= kProcessesToConfirm) {
    const double slow_base =
        c.stored ? c.stored->center + 2 * std::sqrt(c.stored->variance) : Quantile(c.base, 0.9);
    change = std::max(change, Median(c.head) - slow_base);
  }
  const bool single = c.head.size() == 1 || c.base.size() == 1;
  return change + 1e-12 >= std::log1p(c.gross_slowdown * (single ? 2 : 1)) &&
         change - 1e-12 > c.tolerance;
}

// Whether the change is still there when each speed is compared with its like.
bool HoldsWithinModes(const Comparison& c, const Estimate& estimate, double sign) {
  if (!estimate.modes || !VisitsBoth(c.head, *estimate.modes)) return true;
  const Modes& modes = *estimate.modes;
  if (c.stored)
    return sign * ((sign > 0 ? modes.fast : modes.slow) - c.stored->center) > c.tolerance;
  if (!VisitsBoth(c.base, modes)) return true;
  const double from_shares =
      (SlowShare(c.head, modes) - SlowShare(c.base, modes)) * (modes.slow - modes.fast);
  return sign * (estimate.change - from_shares) > c.tolerance;
}

// Whether the processes run after screening show the change by themselves.
bool HoldsInNewData(const Comparison& c, double sign) {
  // A baseline's noise says little of one process on another day.
  if (c.stored && c.head.size() == 1)
    return sign * (c.head[0] - c.stored->center) > kBeyondAnyProcessNoise;
  if (c.screening == 0 || std::ssize(c.head) <= c.screening) return true;
  std::vector<double> changes;
  for (size_t i = c.screening; i < c.head.size(); ++i) {
    changes.push_back(c.head[i] -
                      (c.stored ? c.stored->center : c.base[std::min(i, c.base.size() - 1)]));
  }
  return sign * Median(changes) > c.tolerance;
}

// A pair that lacks a large slowdown hints at two speeds, whose luck can last for several pairs.
// Such a case is measured for longer before it is called a regression.
bool MayBeARunOfLuck(const Comparison& c, double change) {
  if (!c.paired || c.base.size() != c.head.size() || std::ssize(c.head) >= 2 * kProcessesToConfirm)
    return false;
  if (change <= 2 * c.tolerance) return false;
  for (size_t i = 0; i < c.head.size(); ++i) {
    if (c.head[i] - c.base[i] < change / 3) return true;
  }
  return false;
}

// Whether a case in doubt is no suspect: after a fair number of processes it measures within its
// tolerance, and a gross slowdown is ruled out.
bool IsMerelyNoisy(const Comparison& c, const Decision& decision) {
  const double finer = std::max(1.0, std::log1p(kUsualTolerance) / c.tolerance);
  return static_cast<double>(c.head.size()) >= kProcessesToGiveUp * finer * finer &&
         !decision.gross && decision.change <= c.tolerance &&
         decision.high < std::log1p(c.gross_slowdown);
}

void ChooseOutcome(const Comparison& c, const Estimate& estimate, Decision& decision) {
  const double size = std::abs(estimate.change), sign = std::copysign(1.0, estimate.change);
  const double error = estimate.StandardError();
  // The slack keeps rounding from failing a change of exactly the tolerance.
  const double change = estimate.change - 1e-12;
  // Over many processes, a slow mode that costs this much is no luck.
  const bool beyond_modes = decision.gross && std::ssize(c.head) >= 2 * kProcessesToConfirm;
  if (size - 1e-12 > decision.threshold && (beyond_modes || HoldsWithinModes(c, estimate, sign)) &&
      HoldsInNewData(c, sign)) {
    decision.outcome = sign > 0 ? Decision::kSlower : Decision::kFaster;
    decision.settled = std::ssize(c.head) >= kProcessesToConfirm &&
                       (sign < 0 || (change - error > c.tolerance && !MayBeARunOfLuck(c, change)));
  } else if (change <= c.tolerance && decision.high <= kRuledOutByPass * c.tolerance &&
             decision.high - change <= 2 * c.tolerance) {
    decision.outcome = Decision::kPass;
    // What may be an improvement is followed up, but only as far as one would be confirmed.
    decision.settled = (change + error <= c.tolerance &&
                        (size <= c.tolerance || std::ssize(c.head) >= kProcessesToConfirm)) ||
                       IsMerelyNoisy(c, decision);
  } else {
    decision.settled = IsMerelyNoisy(c, decision);
  }
}

}  // namespace

double UsualModeGap(double time_ns, double noise_hint) {
  // On recordings, the wide gaps are a launch's overhead in a short case, and a power cap in a case
  // whose repetitions scatter too.
  constexpr double kLaunchGapNs = 300;
  constexpr double kGapPerHint = 15;
  return std::clamp(std::max(kLaunchGapNs / time_ns, kGapPerHint * noise_hint), 0.04, 0.1);
}

int ScreeningProcesses(size_t cases, bool paired) {
  constexpr size_t kLargeSuite = 100;
  return paired && cases > kLargeSuite ? 2 : 3;
}

std::vector<Decision> Decide(const std::vector<Comparison>& suite, double false_alarm_rate) {
  std::vector<Estimate> estimates = EstimateChanges(suite);
  ShareNoise(suite, estimates);
  std::vector<Decision> decisions(suite.size());
  for (size_t i = 0; i < suite.size(); ++i) {
    decisions[i].saw_process_noise = estimates[i].dof > 0;
    if (!decisions[i].saw_process_noise) AssumeNoise(suite[i], estimates[i]);
  }
  if (std::any_of(suite.begin(), suite.end(), [](const auto& c) { return c.screening > 0; })) {
    false_alarm_rate /= kCostOfRepeatedLooks;
  }
  const double level = LevelPerCase(suite, estimates, false_alarm_rate);
  const double explained = ChangeExplainedByModes(suite, estimates, level, false_alarm_rate);

  for (size_t i = 0; i < suite.size(); ++i) {
    const Comparison& c = suite[i];
    const Estimate& estimate = estimates[i];
    Decision& decision = decisions[i];
    const double error = estimate.StandardError();
    double significant = StudentCritical(level, estimate.dof) * error;
    if (!decision.saw_process_noise) {
      significant = std::min(significant, std::max(kBeyondAnyProcessNoise, 4 * c.noise_hint));
    }
    const double margin = StudentCritical(0.025, estimate.dof) * error;
    decision.change = estimate.change;
    decision.low = estimate.change - margin;
    decision.high = estimate.change + margin;
    decision.threshold =
        std::max({c.tolerance, significant, explained,
                  ChangeExplainedByUnseenModes(c, suite.size(), false_alarm_rate)});
    decision.gross = IsGross(c, estimate.change);
    decision.smallest_detectable = decision.threshold + kNormalQuantile80 * error;
    if (const auto& modes = estimate.modes;
        modes && (VisitsBoth(c.base, *modes) || VisitsBoth(c.head, *modes))) {
      decision.modes = modes;
    }
    ChooseOutcome(c, estimate, decision);
  }
  return decisions;
}

}  // namespace kernelgate::perf_gates
