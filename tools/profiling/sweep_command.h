// `profiler sweep`: the problems of YAML files, into LEVEL/TAG/FUNCTION.json and .csv.
#ifndef KERNELGATE_TOOLS_PROFILING_SWEEP_COMMAND_H_
#define KERNELGATE_TOOLS_PROFILING_SWEEP_COMMAND_H_

#include "kernelgate/testing/mains/flags.h"

namespace kernelgate::profiler {

// Returns as SuiteMain does.
int SweepMain(const testing::CommandLine& line);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_SWEEP_COMMAND_H_
