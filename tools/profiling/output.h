// What `profiler run` prints.

#ifndef KERNELGATE_TOOLS_PROFILING_OUTPUT_H_
#define KERNELGATE_TOOLS_PROFILING_OUTPUT_H_

#include <string>

#include "kernelgate/perf_gates/proto/results.pb.h"

namespace kernelgate::profiler {

// The environment, a row for each case, and why any case has no figures.
std::string ResultsToTable(const Results& results);

// Plain numbers, with the environment on every row.
std::string ResultsToCsv(const Results& results);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_OUTPUT_H_
