// What the command lines of `profiler run` and `profiler suite` share.
#ifndef KERNELGATE_TOOLS_PROFILING_MEASURE_FLAGS_H_
#define KERNELGATE_TOOLS_PROFILING_MEASURE_FLAGS_H_

#include <string>

#include "kernelgate/testing/mains/flags.h"
#include "kernelgate/testing/timing/benchmarker.h"

namespace kernelgate::profiler {

struct MeasureFlags : testing::RunFlags {
  std::string verify = "on";
  std::string timing = "standard";

  void AddTo(Command& command);
  absl::StatusOr<testing::Benchmarker> CreateBenchmarker(testing::Session& session) const;
};

// `bazel run` starts a program in another folder than the user's.
std::string UsersPath(const std::string& path);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_MEASURE_FLAGS_H_
