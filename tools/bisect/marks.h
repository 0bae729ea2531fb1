// What a commit's row in a report says about the one slowdown that `bisect` follows.
#ifndef KERNELGATE_TOOLS_BISECT_MARKS_H_
#define KERNELGATE_TOOLS_BISECT_MARKS_H_

#include <optional>

#include "kernelgate/perf_gates/proto/report.pb.h"
#include "kernelgate/tools/bisect/bisection.h"

namespace kernelgate::perf_gates {

// Absent for the typical time or the counts.
using FollowedMetric = std::optional<CaseReport::Metric::Kind>;

// The further metric that made the row a regression, if its typical time or counts did not.
FollowedMetric RegressedMetric(const CaseReport& row);

// A commit is good or bad only by the metric that is followed, and only if that was judged.
Bisection::Mark MarkOf(const CaseReport& row, FollowedMetric followed);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_BISECT_MARKS_H_
