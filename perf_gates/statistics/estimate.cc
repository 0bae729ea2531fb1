#include "kernelgate/perf_gates/statistics/estimate.h"

#include <algorithm>
#include <functional>

#include "kernelgate/perf_gates/statistics/distributions.h"

namespace kernelgate::perf_gates {
namespace {

constexpr double kMinVariance = kMinNoise * kMinNoise;
// The most that the suite counts for in one case's variance, in degrees of freedom.
constexpr double kMaxSharedDof = 8;

template <typename Operation>
std::vector<double> CombinePairs(const Comparison& c, Operation operation) {
  std::vector<double> combined(c.head.size());
  std::transform(c.head.begin(), c.head.end(), c.base.begin(), combined.begin(), operation);
  return combined;
}

bool CanPair(const Comparison& c) {
  return c.paired && c.base.size() == c.head.size() && c.head.size() > 1;
}

// Drift moves both halves of a pair, so their sums vary more than their differences.
std::vector<bool> ChoosePairing(const std::vector<Comparison>& suite) {
  std::vector<bool> use_pairs(suite.size());
  double log_ratios = 0, null_variance = 0, cases = 0;
  for (size_t i = 0; i < suite.size(); ++i) {
    if (!CanPair(suite[i])) continue;
    const Summary sums = Summarize(CombinePairs(suite[i], std::plus()), 0);
    const Summary differences = Summarize(CombinePairs(suite[i], std::minus()), 0);
    const double ratio = (sums.variance + kMinVariance) / (differences.variance + kMinVariance);
    use_pairs[i] = FisherTail(ratio, sums.dof, sums.dof) * static_cast<double>(suite.size()) < 0.02;
    log_ratios += std::log(ratio);
    null_variance += 2 * LogChiSquaredVariance(sums.dof);
    ++cases;
  }
  if (log_ratios > cases * std::log(2.0) && log_ratios > 2.5 * std::sqrt(null_variance)) {
    std::transform(suite.begin(), suite.end(), use_pairs.begin(), CanPair);
  }
  return use_pairs;
}

Estimate EstimateChange(const Comparison& c, bool use_pairs, bool trimmed) {
  const auto summarize = [&](const std::vector<double>& values) {
    return Summarize(values, trimmed ? TrimOf(static_cast<int>(values.size())) : 0);
  };
  if (use_pairs) {
    const Summary differences = summarize(CombinePairs(c, std::minus()));
    return {differences.center, differences.variance / 2, 2.0 / differences.count,
            static_cast<double>(differences.dof)};
  }
  const Summary base = c.stored ? *c.stored : summarize(c.base);
  const Summary head = summarize(c.head);
  const double base_weight = base.count > 0 ? 1.0 / base.count : 0;
  Estimate estimate = {.change = head.center - base.center,
                       .weight = base_weight + 1.0 / head.count,
                       .dof = static_cast<double>(base.dof + head.dof)};
  if (estimate.dof == 0) return estimate;
  // Pooling flatters a small noisy side, and Welch's variance a small lucky one.
  const double pooled = (base.dof * base.variance + head.dof * head.variance) / estimate.dof;
  const double welch = (base.variance * base_weight + head.variance / head.count) / estimate.weight;
  estimate.variance = std::max(pooled, welch);
  return estimate;
}

Estimate EstimateRobustly(const Comparison& c, bool use_pairs) {
  std::vector<double> both = c.base;
  both.insert(both.end(), c.head.begin(), c.head.end());
  const std::optional<Modes> modes = FindModes(both, c.tolerance);
  Estimate estimate = EstimateChange(c, use_pairs, /*trimmed=*/false);
  // Trimming could cut away a whole mode, and leave false certainty.
  if (!modes) {
    const Estimate trimmed = EstimateChange(c, use_pairs, /*trimmed=*/true);
    // A few processes cannot spare any, unless one is wild: far from the rest, by more than the
    // change, so that it is not simply one in which the change did not happen.
    const bool wild =
        estimate.variance > std::max(16 * trimmed.variance, trimmed.change * trimmed.change / 2);
    if (c.head.size() >= 8 || wild) estimate = trimmed;
  }
  estimate.modes = modes;
  estimate.variance += kMinVariance;
  return estimate;
}

// The degrees of freedom at which the log of a variance scatters by `scatter`.
double DofOfScatter(double scatter, double most) {
  double low = 0.01, high = most;
  for (int step = 0; step < 24; ++step) {
    const double middle = (low + high) / 2;
    (LogChiSquaredVariance(middle) > scatter ? low : high) = middle;
  }
  return high;
}

}  // namespace

std::vector<Estimate> EstimateChanges(const std::vector<Comparison>& suite) {
  const std::vector<bool> use_pairs = ChoosePairing(suite);
  std::vector<Estimate> estimates(suite.size());
  std::transform(suite.begin(), suite.end(), use_pairs.begin(), estimates.begin(),
                 EstimateRobustly);
  return estimates;
}

void ShareNoise(const std::vector<Comparison>& suite, std::vector<Estimate>& estimates) {
  std::vector<Estimate*> seen;
  std::vector<double> hints, noises, sampling_scatters;
  for (size_t i = 0; i < suite.size(); ++i) {
    Estimate& estimate = estimates[i];
    if (estimate.dof == 0) continue;
    seen.push_back(&estimate);
    hints.push_back(std::log(suite[i].noise_hint * suite[i].noise_hint + kMinVariance));
    noises.push_back(std::log(estimate.variance) - LogChiSquaredMean(estimate.dof));
    sampling_scatters.push_back(LogChiSquaredVariance(estimate.dof));
  }
  const auto count = static_cast<double>(seen.size());
  if (count < 4) return;

  // A line through log noise against log hint gives each case's expected noise.
  const double mean_hint = Mean(hints), mean_noise = Mean(noises);
  double covariance = 0, hint_variance = 1e-9, residuals = 0;
  for (size_t i = 0; i < seen.size(); ++i) {
    covariance += (hints[i] - mean_hint) * (noises[i] - mean_noise);
    hint_variance += (hints[i] - mean_hint) * (hints[i] - mean_hint);
  }
  const double slope = std::clamp(covariance / hint_variance, 0.0, 1.0);
  const auto expected = [&](size_t i) { return mean_noise + slope * (hints[i] - mean_hint); };
  for (size_t i = 0; i < seen.size(); ++i) residuals += std::pow(noises[i] - expected(i), 2);
  const double shared_dof = DofOfScatter(residuals / (count - 2) - Mean(sampling_scatters),
                                         std::min(kMaxSharedDof, (count - 2) / 2));

  for (size_t i = 0; i < seen.size(); ++i) {
    Estimate& estimate = *seen[i];
    const double shared = std::exp(expected(i) + LogChiSquaredMean(shared_dof));
    // A case far noisier than the suite can explain is of another kind, and borrows nothing.
    const double tail = FisherTail(estimate.variance / shared, estimate.dof, shared_dof);
    const double dof = shared_dof * std::min(1.0, tail * 20);
    estimate.variance = (dof * shared + estimate.dof * estimate.variance) / (dof + estimate.dof);
    estimate.dof += dof;
  }
}

}  // namespace kernelgate::perf_gates
