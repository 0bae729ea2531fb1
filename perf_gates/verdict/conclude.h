// From rows to the verdict on a suite.

#ifndef KERNELGATE_PERF_GATES_VERDICT_CONCLUDE_H_
#define KERNELGATE_PERF_GATES_VERDICT_CONCLUDE_H_

#include "kernelgate/common/exit_codes.h"
#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

inline constexpr int kReportVersion = 1;

// Sorts the cases worst first, drops repeated notes, and sets the version, totals and verdict.
// A wrong result or a regression outranks a failure to judge: it is a verdict, whatever else went
// wrong. A run that compared no case is NOT_GATED if it `may_be_empty`, and otherwise fails.
void Conclude(Report& report, bool may_be_empty = false);

ExitCode ExitCodeOf(const Report& report);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_CONCLUDE_H_
