// Holds a pull request to what its merge base's pytest files check, as each side finds by running
// its tests' references.

#ifndef KERNELGATE_TOOLS_PULL_REQUEST_PYTHON_TESTS_H_
#define KERNELGATE_TOOLS_PULL_REQUEST_PYTHON_TESTS_H_

#include "absl/status/status.h"
#include "kernelgate/perf_gates/proto/job.pb.h"
#include "kernelgate/tools/pull_request/job.h"

namespace kernelgate::perf_gates {

// Lists each weakened check in `report`, with an error unless the change is approved. `base` is
// null if it was not built.
absl::Status ReviewPythonTests(const PullRequestJob& job, const MeasureOptions& options,
                               const Program& head, const Program* base, Report& report);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PULL_REQUEST_PYTHON_TESTS_H_
