// Each case's change and its uncertainty, before any verdict.

#ifndef KERNELGATE_PERF_GATES_STATISTICS_ESTIMATE_H_
#define KERNELGATE_PERF_GATES_STATISTICS_ESTIMATE_H_

#include <cmath>
#include <optional>
#include <vector>

#include "kernelgate/perf_gates/statistics/comparison.h"

namespace kernelgate::perf_gates {

struct Estimate {
  double change = 0;
  double variance = 0;  // between processes
  double weight = 0;    // the variance of `change`, over `variance`
  double dof = 0;       // 0 if process noise could not be seen
  // Of both sides together, so a plain regression has two as well.
  std::optional<Modes> modes = std::nullopt;

  double StandardError() const { return std::sqrt(variance * weight); }
};

// Pairs are used where they cancel drift. Elsewhere they would only halve the degrees of freedom.
std::vector<Estimate> EstimateChanges(const std::vector<Comparison>& suite);

// Steadies each variance with what the rest of the suite says of such a case, by the empirical
// Bayes method of limma (Smyth 2004). Changes are never shared between cases.
void ShareNoise(const std::vector<Comparison>& suite, std::vector<Estimate>& estimates);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_STATISTICS_ESTIMATE_H_
