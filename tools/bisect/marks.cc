#include "kernelgate/tools/bisect/marks.h"

#include <algorithm>

namespace kernelgate::perf_gates {
namespace {

CaseReport::Verdict VerdictOn(const CaseReport& row, FollowedMetric followed) {
  if (followed) {
    const auto metric = std::ranges::find(row.metrics(), *followed, &CaseReport::Metric::kind);
    if (metric != row.metrics().end()) return metric->verdict();
    // A leak is listed only where there is one.
    const bool tight = *followed == CaseReport::Metric::LEAK && row.head().has_memory();
    return tight ? CaseReport::PASS : CaseReport::INCONCLUSIVE;
  }
  if (!RegressedMetric(row)) return row.verdict();
  return row.interval().high() <= row.tolerance() ? CaseReport::PASS : CaseReport::INCONCLUSIVE;
}

}  // namespace

FollowedMetric RegressedMetric(const CaseReport& row) {
  // Counts are exact, and have no interval.
  const bool risen = row.has_interval() ? row.change() > row.tolerance() && row.interval().low() > 0
                                        : row.change() > row.tolerance();
  const auto metric =
      std::ranges::find(row.metrics(), CaseReport::REGRESSION, &CaseReport::Metric::verdict);
  return risen || metric == row.metrics().end() ? FollowedMetric() : metric->kind();
}

Bisection::Mark MarkOf(const CaseReport& row, FollowedMetric followed) {
  const auto no_worse = [](CaseReport::Verdict verdict) {
    return verdict == CaseReport::PASS || verdict == CaseReport::IMPROVED;
  };
  // An inconclusive row that fails measures far slower, so it is never good.
  const bool judged = no_worse(row.verdict()) || row.verdict() == CaseReport::REGRESSION ||
                      (row.verdict() == CaseReport::INCONCLUSIVE && !row.fails());
  if (!judged) return Bisection::Mark::kSkip;
  const CaseReport::Verdict verdict = VerdictOn(row, followed);
  return verdict == CaseReport::REGRESSION ? Bisection::Mark::kBad
         : no_worse(verdict)               ? Bisection::Mark::kGood
                                           : Bisection::Mark::kSkip;
}

}  // namespace kernelgate::perf_gates
