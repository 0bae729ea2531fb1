// `profiler suite`: every op's tier, measured by a worker process that is replaced if it dies.
#ifndef KERNELGATE_TOOLS_PROFILING_SUITE_H_
#define KERNELGATE_TOOLS_PROFILING_SUITE_H_

#include "kernelgate/testing/flags.h"

namespace kernelgate::profiler {

// Returns as RunMain does, or 128 plus the signal that interrupted it.
int SuiteMain(const testing::CommandLine& line);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_SUITE_H_
