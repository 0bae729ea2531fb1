// Makes sure that a misspelt filter cannot pass by choosing nothing.

#ifndef KERNELGATE_PERF_GATES_RUNNER_FILTER_CHECK_H_
#define KERNELGATE_PERF_GATES_RUNNER_FILTER_CHECK_H_

#include <set>
#include <string>

#include "absl/status/status.h"
#include "kernelgate/perf_gates/policy/policy.h"
#include "kernelgate/perf_gates/verdict/measurements.h"

namespace kernelgate::perf_gates {

// Is shown every case there is, and then names an op or a pattern that matched none.
class FilterCheck {
 public:
  explicit FilterCheck(const CaseFilter& filter);

  void See(const std::string& op, const std::string& id);
  void See(const Plan::DevicePlan& device);

  void See(const DeviceThresholds& thresholds);
  // Also drops the cases that the filter does not choose.
  void Narrow(Measurements& measurements);

  absl::Status status() const;

 private:
  CaseFilter filter_;
  std::set<std::string> ops_;
  std::set<std::string> unmatched_patterns_;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_FILTER_CHECK_H_
