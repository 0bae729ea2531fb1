// The command line of `profiler run`.

#ifndef KERNELGATE_TOOLS_PROFILING_RUN_FLAGS_H_
#define KERNELGATE_TOOLS_PROFILING_RUN_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "kernelgate/testing/flags.h"

namespace kernelgate::profiler {

struct RunFlags : testing::RunFlags {
  std::string op;
  // The flags that are the op's own, as "name=value".
  std::vector<std::string> parameters;
  std::string cache;
  std::string verify = "timed";
  std::string format = "table";
  std::string out;
};

// Returns the exit code if the program should end, after help or an error.
std::optional<int> ParseRunFlags(const testing::CommandLine& line, RunFlags& flags);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_RUN_FLAGS_H_
