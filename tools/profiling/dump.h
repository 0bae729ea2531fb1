// `profiler dump`: an op's cases for other programs, with their inputs and reference values.
#ifndef KERNELGATE_TOOLS_PROFILING_DUMP_H_
#define KERNELGATE_TOOLS_PROFILING_DUMP_H_

#include "kernelgate/testing/mains/flags.h"

namespace kernelgate::profiler {

int DumpMain(const testing::CommandLine& line);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_DUMP_H_
