// The statistics core: which cases of a suite got slower. docs/method.md explains it.

#ifndef KERNELGATE_PERF_GATES_STATISTICS_DECIDE_H_
#define KERNELGATE_PERF_GATES_STATISTICS_DECIDE_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "kernelgate/perf_gates/statistics/comparison.h"

namespace kernelgate::perf_gates {

// The chance that an unchanged suite fails. Half of the 1% promised, as noise is never quite
// normal.
inline constexpr double kFalseAlarmRate = 0.005;
// A screened case is called slower or faster after this many processes, if time allows.
inline constexpr int kProcessesToConfirm = 6;

// How many processes a side measure every case. A case that is slow in only some processes shows
// only if one of those is among them. A large paired suite gets the fewest that show its noise.
int ScreeningProcesses(size_t cases, bool paired);

// For Comparison::usual_mode_gap.
double UsualModeGap(double time_ns, double noise_hint);

struct Decision {
  enum Outcome { kPass, kSlower, kFaster, kInconclusive };

  Outcome outcome = kInconclusive;
  // False if more processes might change the outcome.
  bool settled = false;
  // Whether it measures so much slower that it must not pass, even if it is inconclusive.
  bool gross = false;
  // Logarithms, as in Comparison. `low` and `high` bound a 95% interval.
  double change = 0;
  double low = 0;
  double high = 0;
  double smallest_detectable = 0;
  // The change above which the case counts as slower.
  double threshold = 0;
  // False with one process a side, where the noise is assumed.
  bool saw_process_noise = true;
  // Set if a side lands at two speeds.
  std::optional<Modes> modes;
};

// A case is slower if its change exceeds its tolerance and is significantly above zero, with
// `false_alarm_rate` shared by the whole suite. Needs finite values.
std::vector<Decision> Decide(const std::vector<Comparison>& suite,
                             double false_alarm_rate = kFalseAlarmRate);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_STATISTICS_DECIDE_H_
