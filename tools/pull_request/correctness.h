// Runs a pull request's correctness tests.

#ifndef KERNELGATE_TOOLS_PULL_REQUEST_CORRECTNESS_H_
#define KERNELGATE_TOOLS_PULL_REQUEST_CORRECTNESS_H_

#include <set>
#include <string>

#include "absl/status/status.h"
#include "kernelgate/perf_gates/proto/job.pb.h"
#include "kernelgate/tools/pull_request/job.h"

namespace kernelgate::perf_gates {

// Adds a row to `report` for each op.
absl::Status TestCorrectness(const std::set<std::string>& ops, const PullRequestJob& job,
                             const JobFolder& folder, const MeasureOptions& options,
                             const Advice& advice, Report& report);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PULL_REQUEST_CORRECTNESS_H_
