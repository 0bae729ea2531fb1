// Runs a case once, to see where its work is done.

#ifndef KERNELGATE_TOOLS_PROFILING_CHECKS_WATCH_H_
#define KERNELGATE_TOOLS_PROFILING_CHECKS_WATCH_H_

#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/checks.pb.h"
#include "kernelgate/testing/device/session.h"
#include "kernelgate/testing/spec/cases.h"

namespace kernelgate::profiler {

// Sets the work of the case's Setup, and on the emulator that of its call too. Returns the
// positions in CaseChecks.tensors of those that the emulator saw the call leave alone.
absl::StatusOr<std::vector<int>> WatchCase(testing::Session& session,
                                           const testing::Case& test_case, CaseChecks& checks);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_CHECKS_WATCH_H_
