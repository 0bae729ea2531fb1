// What a pull request does to the thresholds, and which of them it is judged by.

#ifndef KERNELGATE_PERF_GATES_BASELINE_REVIEW_H_
#define KERNELGATE_PERF_GATES_BASELINE_REVIEW_H_

#include <set>
#include <string>
#include <vector>

#include "kernelgate/perf_gates/policy/policy.h"
#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

inline constexpr char kBaselineRemoved[] = "baseline removed";

// Files are named by their path under `folder`.
std::vector<PolicyChange> ListPolicyChanges(const DeviceThresholds& base,
                                            const DeviceThresholds& head,
                                            const std::string& folder);

// Adds to `thresholds` the policy that the base branch has changed since the merge base. Not its
// baselines: those belong to code that the head lacks.
DeviceThresholds WithNewerPolicy(const DeviceThresholds& merge_base, const DeviceThresholds& branch,
                                 DeviceThresholds thresholds);

// The head's thresholds, with all that loosens them put back as the base has it. `base_cases` are
// the cases that the base can measure.
DeviceThresholds WithoutLoosening(const DeviceThresholds& base, DeviceThresholds head,
                                  const std::set<std::string>& base_cases);

// For approved thresholds: waives each paired regression whose baseline the head raised, with a
// reason, and now meets.
void WaiveAcceptedSlowdowns(const DeviceThresholds& base, const DeviceThresholds& head,
                            Report& report);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_BASELINE_REVIEW_H_
