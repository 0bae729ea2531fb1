// What `profiler run` and `profiler suite` print.

#ifndef KERNELGATE_TOOLS_PROFILING_PRINTING_H_
#define KERNELGATE_TOOLS_PROFILING_PRINTING_H_

#include <set>
#include <string>

#include "kernelgate/perf_gates/proto/results.pb.h"

namespace kernelgate::profiler {

// The environment, a row for each case, and why any case has no figures. `gated` marks the cases
// that stored thresholds gate.
std::string ResultsToTable(const Results& results, const std::set<std::string>& gated = {});

// Plain numbers, with the environment on every row.
std::string ResultsToCsv(const Results& results);

// For each problem that was timed with the default variant and another, and in geometric mean.
// Empty if there is none.
std::string DefaultAgainstBest(const Results& results, const std::string& default_variant);

// Why any case has no figures, then how many of each op's cases ended in each way.
std::string SuiteToTable(const Results& results);

// "600/7000, 10m40s left, gemm", where the last `measured` cases took `seconds`.
std::string ProgressText(const std::string& op, int done, int total, int measured, double seconds);
std::string FormatSeconds(double seconds);

// The last paragraph of a run's output, "WRONG (1 of 4 cases)". Empty if no case is wrong.
std::string WrongHeadline(const Results& results);

// 1 if a case is wrong, 2 if one could not be run or none was, and otherwise 0.
int ExitCodeOf(const Results& results);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_PRINTING_H_
