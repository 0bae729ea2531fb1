// `profiler run`.

#ifndef KERNELGATE_TOOLS_PROFILING_RUN_H_
#define KERNELGATE_TOOLS_PROFILING_RUN_H_

#include "kernelgate/testing/mains/flags.h"

namespace kernelgate::profiler {

// Returns 0 if every case ran right, 1 if one is wrong, and 2 if one could not be run.
int RunMain(const testing::CommandLine& line);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_RUN_H_
