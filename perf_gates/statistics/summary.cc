#include "kernelgate/perf_gates/statistics/summary.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace kernelgate::perf_gates {
namespace {

constexpr double kNormalInterquartileRange = 1.349;
// The empty stretch between two modes, in standard deviations within a mode.
constexpr double kModeSeparation = 3;

double SumOfSquares(const std::vector<double>& values) {
  const double mean = Mean(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

}  // namespace

double Mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double Quantile(std::vector<double> values, double fraction) {
  std::sort(values.begin(), values.end());
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   position - static_cast<double>(below));
}

std::vector<double> Logarithms(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  return values;
}

double ProcessTime(std::vector<double> repetitions) {
  std::sort(repetitions.begin(), repetitions.end());
  repetitions.resize(repetitions.size() - repetitions.size() / 3);
  return Mean(repetitions);
}

std::optional<double> TailTime(std::vector<double> repetitions) {
  std::sort(repetitions.begin(), repetitions.end(), std::greater());
  repetitions.resize(repetitions.size() / 3);
  return repetitions.empty() ? std::nullopt : std::optional(Mean(repetitions));
}

double RepetitionSpread(const std::vector<double>& repetitions) {
  return (Quantile(repetitions, 0.75) - Quantile(repetitions, 0.25)) / kNormalInterquartileRange /
         Median(repetitions);
}

Summary Summarize(std::vector<double> values, int trim) {
  std::sort(values.begin(), values.end());
  const int count = static_cast<int>(values.size());
  const std::vector<double> kept(values.begin() + trim, values.end() - trim);
  Summary summary = {.center = Mean(kept), .count = count, .dof = count - 2 * trim - 1};
  if (summary.dof == 0) return summary;
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  summary.variance = SumOfSquares(values) * count / (summary.dof + 1) / summary.dof;
  return summary;
}

std::optional<Modes> FindModes(std::vector<double> values, double least_gap) {
  std::sort(values.begin(), values.end());
  const int count = static_cast<int>(values.size());
  const int smallest_group = std::max(2, (count + 4) / 5);
  if (count < 2 * smallest_group) return std::nullopt;
  const auto gap_below = [&](int i) { return values[i] - values[i - 1]; };
  int split = smallest_group;
  for (int i = split; i <= count - smallest_group; ++i) {
    if (gap_below(i) > gap_below(split)) split = i;
  }
  const std::vector<double> fast(values.begin(), values.begin() + split);
  const std::vector<double> slow(values.begin() + split, values.end());
  const Modes modes = {
      .fast = Mean(fast),
      .slow = Mean(slow),
      .boundary = std::midpoint(fast.back(), slow.front()),
      .scatter = std::sqrt((SumOfSquares(fast) + SumOfSquares(slow)) / (count - 2)),
  };
  if (modes.slow - modes.fast <= least_gap || gap_below(split) <= kModeSeparation * modes.scatter) {
    return std::nullopt;
  }
  return modes;
}

}  // namespace kernelgate::perf_gates
