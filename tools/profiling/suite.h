// `profiler suite`: every op's tier, measured by a worker process that is replaced if it dies.
#ifndef KERNELGATE_TOOLS_PROFILING_SUITE_H_
#define KERNELGATE_TOOLS_PROFILING_SUITE_H_

#include <vector>

#include "kernelgate/testing/mains/flags.h"
#include "kernelgate/tools/profiling/suite_folder.h"

namespace kernelgate::profiler {

// Returns as RunMain does, or 128 plus the signal that interrupted it.
int SuiteMain(const testing::CommandLine& line);

// The worker: measures the cases that the files list as NOT_RUN, until the device is lost.
absl::Status Work(const SuiteFlags& flags, const runtime::DeviceInfo& device,
                  const std::vector<SuiteOp>& ops);

struct Supervised {
  // Of each op.
  std::vector<Results> results;
  // Why cases are left, if any are.
  absl::Status stopped;
  double seconds = 0;
};

// Starts `line` again with --worker, for as long as the ops' files have cases left.
absl::StatusOr<Supervised> Supervise(const testing::CommandLine& line,
                                     const std::vector<SuiteOp>& ops);

// Prints the totals, and returns the exit code.
int Summarize(const SuiteFlags& flags, const Supervised& run);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_SUITE_H_
