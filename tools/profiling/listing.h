// `profiler list` and `profiler describe`. Neither needs a device.

#ifndef KERNELGATE_TOOLS_PROFILING_LISTING_H_
#define KERNELGATE_TOOLS_PROFILING_LISTING_H_

#include "kernelgate/testing/mains/flags.h"

namespace kernelgate::profiler {

int ListMain(const testing::CommandLine& line);
int DescribeMain(const testing::CommandLine& line);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_LISTING_H_
