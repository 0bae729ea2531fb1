#include "kernelgate/perf_gates/runner/plan.h"

#include "absl/strings/str_cat.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"

namespace kernelgate::perf_gates {

const Plan::DevicePlan* FindDevice(const Plan& plan, const std::string& key) {
  for (const Plan::DevicePlan& device : plan.devices()) {
    if (device.environment().device().key() == key) return &device;
  }
  return nullptr;
}

absl::Status WrongDevice(const std::string& wanted, const std::string& found) {
  return absl::FailedPreconditionError(
      absl::StrCat("wrong device: ", wanted, " was asked for, but this machine has ", found));
}

std::set<std::string> PlannedOps(const Plan::DevicePlan& device) {
  std::set<std::string> ops;
  for (const Plan::OpPlan& op : device.ops()) ops.insert(FileStem(op.name()));
  return ops;
}

std::set<std::string> PlannedCases(const Plan::DevicePlan& device, const CaseFilter& filter) {
  std::set<std::string> ids;
  for (const Plan::OpPlan& op : device.ops()) {
    for (const std::string& id : op.case_ids()) {
      if (filter.Matches(op.name(), id)) ids.insert(id);
    }
  }
  return ids;
}

}  // namespace kernelgate::perf_gates
