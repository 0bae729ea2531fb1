#include "kernelgate/perf_gates/runner/filter_check.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace kernelgate::perf_gates {

FilterCheck::FilterCheck(const CaseFilter& filter)
    : filter_(filter), unmatched_patterns_(filter.patterns.begin(), filter.patterns.end()) {}

void FilterCheck::See(const std::string& op, const std::string& id) {
  ops_.insert(op);
  if (!filter_.Matches(op, id)) return;
  std::erase_if(unmatched_patterns_,
                [&](const std::string& pattern) { return MatchesPattern(pattern, id); });
}

void FilterCheck::See(const Plan::DevicePlan& device) {
  for (const Plan::OpPlan& op : device.ops()) {
    ops_.insert(op.name());
    for (const std::string& id : op.case_ids()) See(op.name(), id);
  }
}

void FilterCheck::Narrow(Measurements& measurements) {
  for (const auto& [id, c] : measurements.cases) See(c.op, id);
  std::erase_if(measurements.cases,
                [&](const auto& c) { return !filter_.Matches(c.second.op, c.first); });
}

void FilterCheck::See(const DeviceThresholds& thresholds) {
  for (const auto& [op, file] : thresholds.by_op) {
    for (const CaseThreshold& entry : file.thresholds.cases()) See(op, entry.id());
  }
}

absl::Status FilterCheck::status() const {
  for (const std::string& op : filter_.ops) {
    if (ops_.contains(op)) continue;
    return absl::NotFoundError(
        absl::StrCat("--op=", op, " matches no op; there are: ", absl::StrJoin(ops_, ", ")));
  }
  if (unmatched_patterns_.empty()) return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat("--case=", *unmatched_patterns_.begin(), " matches no case"));
}

}  // namespace kernelgate::perf_gates
