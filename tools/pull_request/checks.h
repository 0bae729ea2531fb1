// Holds a pull request to what its merge base checks.

#ifndef KERNELGATE_TOOLS_PULL_REQUEST_CHECKS_H_
#define KERNELGATE_TOOLS_PULL_REQUEST_CHECKS_H_

#include <set>
#include <string>

#include "absl/status/status.h"
#include "kernelgate/perf_gates/proto/job.pb.h"
#include "kernelgate/tools/pull_request/job.h"

namespace kernelgate::perf_gates {

// Lists each weakened check in `report`, with an error unless the change is approved. `base` is
// null if it was not built. Each shard reviews its share of the ops, timed or not.
absl::Status ReviewChecks(const PullRequestJob& job, const JobFolder& folder,
                          const MeasureOptions& options, const Program& head, const Program* base,
                          Report& report);

// Adds the error for weakened checks that have been listed, unless the change is approved.
void RequireApprovalOfChecks(const PullRequestJob& job, const MeasureOptions& options,
                             Report& report);

// The ops of every device; none for a null program.
std::set<std::string> OpsOf(const Program* program);
// Those that have a correctness test, which benchmarks lack.
std::set<std::string> TestedOpsOf(const Program& program);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PULL_REQUEST_CHECKS_H_
