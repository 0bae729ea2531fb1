// `profiler checks`.

#ifndef KERNELGATE_TOOLS_PROFILING_CHECKS_COMMAND_H_
#define KERNELGATE_TOOLS_PROFILING_CHECKS_COMMAND_H_

#include "kernelgate/testing/mains/flags.h"

namespace kernelgate::profiler {

int ChecksMain(const testing::CommandLine& line);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_CHECKS_COMMAND_H_
