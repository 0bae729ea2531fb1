// The command line of `profiler run`.

#ifndef KERNELGATE_TOOLS_PROFILING_RUN_FLAGS_H_
#define KERNELGATE_TOOLS_PROFILING_RUN_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "kernelgate/tools/profiling/measure_flags.h"

namespace kernelgate::profiler {

struct RunFlags : MeasureFlags {
  std::string op;
  // Each is "name=value" words, from the op's own flags and one --problem. Empty for a tier's
  // cases.
  std::vector<std::vector<std::string>> problems;
  // With commas between them.
  std::string variants;
  bool all_variants = false;
  std::string cache;
  std::string format = "table";
  std::string out;
};

// Returns the exit code if the program should end, after help or an error.
std::optional<int> ParseRunFlags(const testing::CommandLine& line, RunFlags& flags);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_RUN_FLAGS_H_
