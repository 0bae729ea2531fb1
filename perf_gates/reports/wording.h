// The words that every format uses for a report, as plain text that is not yet escaped.

#ifndef KERNELGATE_PERF_GATES_REPORTS_WORDING_H_
#define KERNELGATE_PERF_GATES_REPORTS_WORDING_H_

#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/report.pb.h"
#include "kernelgate/perf_gates/reports/findings.h"

namespace kernelgate::perf_gates {

// "pass", "no baseline".
std::string VerdictName(CaseReport::Verdict verdict);
// "(slow tail)" with a space before it, if only such metrics make the row a regression.
std::string CauseSuffix(const CaseReport& row);

// "PASS", "REGRESSION", "WRONG", "NOT GATED" or "COULD NOT JUDGE".
std::string Outcome(const Report& report);
// What the outcome NOT GATED means.
inline constexpr char kNothingCompared[] =
    "no case was compared, so this run cannot show a slowdown";
// "3 cases: 1 regression, 2 passed".
std::string TotalsText(const Report& report);
// The title, and the devices if it does not name them.
std::string Heading(const Report& report);

// "+14.1% to +15.9%".
std::string IntervalText(const CaseReport::Interval& interval);
// The case's message, or else its figures in words. A timed regression is always called one.
std::string Reason(const CaseReport& row);
// "300 us -> 345 us, +15.0% (95% interval +14.1% to +15.9%), tolerance 5%", as far as known.
std::string Figures(const CaseReport& row);
// What the mend command does for this case: "accept", "lock in" or "mend".
std::string MendVerb(const CaseReport& row);
// The message, the figures, the metrics, the explanation and the commands, a line each. Where the
// rows differ, each version has a line that says whose it is.
std::string Details(const Finding& finding);

// Names the ops that a pull request did not time; empty if there are none.
std::string SkippedText(const Report& report);
// The same, for a format that has only rows.
std::vector<CaseReport> SkippedRows(const Report& report);

// "FILE: CASE: tolerance 5% -> 20%".
std::string PolicyChangeText(const PolicyChange& change);

// "shard 2/4 of h100/gemm"
std::string ShardText(const Report::Shard& shard);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_REPORTS_WORDING_H_
