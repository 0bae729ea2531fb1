// Has a program load the library of tools/injection, and reads what that logs.

#ifndef KERNELGATE_TOOLS_TRACE_INJECTION_H_
#define KERNELGATE_TOOLS_TRACE_INJECTION_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/readers/kernel_trace.h"

namespace kernelgate::perf_gates {

using TimedLaunches = std::vector<std::pair<uint64_t, KernelLaunch>>;  // with their starts

struct ProcessLog {
  std::string pid;
  // Whether it used the GPU, and did not get to run its exit handlers.
  bool is_cut_short = false;
  TimedLaunches launches = {};
};

class Injection {
 public:
  // Names the library in the `variable` of the process's environment.
  static absl::StatusOr<Injection> Prepare(const char* variable, ProcessOptions& process);

  // It is absolute, and is removed with this object.
  std::string folder() const;
  // An error that any process logged is the result.
  absl::StatusOr<std::vector<ProcessLog>> ReadLogs() const;

 private:
  explicit Injection(TemporaryDirectory scratch) : scratch_(std::move(scratch)) {}

  TemporaryDirectory scratch_;
};

absl::Status CutShortError();

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_TRACE_INJECTION_H_
