// What the thresholds of one device say about each case.

#ifndef KERNELGATE_PERF_GATES_POLICY_POLICY_H_
#define KERNELGATE_PERF_GATES_POLICY_POLICY_H_

#include <map>
#include <string>
#include <vector>

#include "kernelgate/perf_gates/policy/thresholds_file.h"

namespace kernelgate::perf_gates {

inline constexpr double kDefaultStoredTolerance = 0.05;
inline constexpr double kDefaultPairedTolerance = 0.03;

// Points into DeviceThresholds. The default stands for a case that has no entry and no file.
struct CasePolicy {
  std::string op = "";
  const Thresholds* file = &Thresholds::default_instance();
  const CaseThreshold* entry = &CaseThreshold::default_instance();

  bool HasEntry() const { return !entry->id().empty(); }
  bool HasBaseline() const { return entry->has_time_ns() || entry->has_counts(); }
  // All three are fractions.
  double TimeTolerance(double baseline_ns) const;
  double CountTolerance() const;
  double PairedTolerance(double otherwise) const;
  bool Quarantined(absl::CivilDay today) const;
  bool WaiverHolds(absl::CivilDay today) const;
};

// An index by case id. `thresholds` must outlive it, and no entry may be removed meanwhile.
class Policy {
 public:
  explicit Policy(const DeviceThresholds& thresholds);

  // `op` finds the file for a case that has no entry.
  CasePolicy For(const std::string& id, const std::string& op = "") const;
  const std::map<std::string, CasePolicy>& entries() const { return entries_; }
  const DeviceThresholds& thresholds() const { return thresholds_; }

 private:
  const DeviceThresholds& thresholds_;
  std::map<std::string, CasePolicy> entries_;
};

// Chooses cases by op and by id. An empty list allows everything.
struct CaseFilter {
  std::vector<std::string> ops = {};
  std::vector<std::string> patterns = {};

  bool Matches(const std::string& op, const std::string& id) const;
};

// Whether `pattern` is `text` itself, or a shell glob that matches it.
bool MatchesPattern(const std::string& pattern, const std::string& text);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_POLICY_POLICY_H_
