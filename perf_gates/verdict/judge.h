// Verdicts: pure functions from measurements and policy to the rows of a report.

#ifndef KERNELGATE_PERF_GATES_VERDICT_JUDGE_H_
#define KERNELGATE_PERF_GATES_VERDICT_JUDGE_H_

#include <map>
#include <set>
#include <string>

#include "absl/time/civil_time.h"
#include "kernelgate/perf_gates/policy/policy.h"
#include "kernelgate/perf_gates/proto/report.pb.h"
#include "kernelgate/perf_gates/statistics/decide.h"
#include "kernelgate/perf_gates/verdict/measurements.h"

namespace kernelgate::perf_gates {

// The fewest processes that make a baseline, and the number that is measured for one by default.
inline constexpr int kMinBaselineProcesses = 3;
inline constexpr int kBaselineProcesses = 5;

struct Rules {
  double paired_tolerance = kDefaultPairedTolerance;
  double false_alarm_rate = kFalseAlarmRate;
  bool strict = false;              // an inconclusive case fails
  bool require_thresholds = false;  // a device with no thresholds fails
  bool allow_removed = false;       // a case that only the base has passes
  bool forgive_base = false;        // and so does one that only the base fails
  bool forgive_old_leak = false;    // a leak passes if the base has one too
  bool out_of_time = false;         // --budget has run out, so an unsettled suspect fails
  absl::CivilDay today = {};
  int screening = 0;  // as in Comparison
};

struct Judgement {
  Report report;  // not yet concluded
  // The cases that more processes would help.
  std::set<std::string> unsettled;
};

// Processes pair up by their index if both sides have as many.
Judgement JudgePaired(const Measurements& base, const Measurements& head, const Policy& policy,
                      const Rules& rules);

// The same for every device. Sides that ran on different devices are an error.
Report JudgePairedDevices(const std::map<std::string, Measurements>& base,
                          const std::map<std::string, Measurements>& head,
                          const std::map<std::string, DeviceThresholds>& thresholds,
                          const Rules& rules);

// Every stored case that `expected` matches must have been measured.
Judgement JudgeStored(const Measurements& head, const Policy& policy, const CaseFilter& expected,
                      const Rules& rules);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_JUDGE_H_
