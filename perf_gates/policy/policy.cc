#include "kernelgate/perf_gates/policy/policy.h"

#include <fnmatch.h>

#include <algorithm>

namespace kernelgate::perf_gates {
namespace {

bool Unexpired(const std::string& expires, absl::CivilDay today) {
  const std::optional<absl::CivilDay> last_day = ParseDay(expires);
  return last_day && today <= *last_day;
}

}  // namespace

double CasePolicy::TimeTolerance(double baseline_ns) const {
  if (entry->has_tolerance_percent()) return entry->tolerance_percent() / 100;
  const double tolerance =
      file->has_tolerance_percent() ? file->tolerance_percent() / 100 : kDefaultStoredTolerance;
  return std::clamp(file->slack_ns() / baseline_ns, tolerance, 2 * tolerance);
}

double CasePolicy::CountTolerance() const {
  return (entry->has_tolerance_percent() ? entry->tolerance_percent() : file->tolerance_percent()) /
         100;
}

double CasePolicy::PairedTolerance(double otherwise) const {
  if (entry->has_paired_tolerance_percent()) return entry->paired_tolerance_percent() / 100;
  return file->has_paired_tolerance_percent() ? file->paired_tolerance_percent() / 100 : otherwise;
}

bool CasePolicy::Quarantined(absl::CivilDay today) const {
  return Unexpired(entry->quarantine().expires(), today);
}

bool CasePolicy::WaiverHolds(absl::CivilDay today) const {
  return Unexpired(entry->waiver().expires(), today);
}

Policy::Policy(const DeviceThresholds& thresholds) : thresholds_(thresholds) {
  for (const auto& [op, file] : thresholds.by_op) {
    for (const CaseThreshold& entry : file.thresholds.cases()) {
      entries_[entry.id()] = {op, &file.thresholds, &entry};
    }
  }
}

CasePolicy Policy::For(const std::string& id, const std::string& op) const {
  if (const auto found = entries_.find(id); found != entries_.end()) return found->second;
  CasePolicy policy = {.op = op};
  if (const auto found = thresholds_.by_op.find(op); found != thresholds_.by_op.end()) {
    policy.file = &found->second.thresholds;
  }
  return policy;
}

bool CaseFilter::Matches(const std::string& op, const std::string& id) const {
  const auto matches = [&](const std::string& pattern) { return MatchesPattern(pattern, id); };
  return (ops.empty() || std::find(ops.begin(), ops.end(), op) != ops.end()) &&
         (patterns.empty() || std::any_of(patterns.begin(), patterns.end(), matches));
}

bool MatchesPattern(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace kernelgate::perf_gates
