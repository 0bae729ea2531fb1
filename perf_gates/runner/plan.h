// Looks things up in what a program can measure.

#ifndef KERNELGATE_PERF_GATES_RUNNER_PLAN_H_
#define KERNELGATE_PERF_GATES_RUNNER_PLAN_H_

#include <set>
#include <string>

#include "absl/status/status.h"
#include "kernelgate/perf_gates/policy/policy.h"
#include "kernelgate/perf_gates/proto/results.pb.h"

namespace kernelgate::perf_gates {

// Null if the plan has no such device.
const Plan::DevicePlan* FindDevice(const Plan& plan, const std::string& key);
absl::Status WrongDevice(const std::string& wanted, const std::string& found);

std::set<std::string> PlannedOps(const Plan::DevicePlan& device);
std::set<std::string> PlannedCases(const Plan::DevicePlan& device, const CaseFilter& filter = {});

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_PLAN_H_
