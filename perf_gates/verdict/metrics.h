// What is gated beside a case's typical time or counts: its slow tail, host time and device memory.

#ifndef KERNELGATE_PERF_GATES_VERDICT_METRICS_H_
#define KERNELGATE_PERF_GATES_VERDICT_METRICS_H_

#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

using Metric = CaseReport::Metric;

// One host can take three times as long over a launch as another.
inline constexpr double kStoredHostTolerance = 3;
inline constexpr double kStoredHostSlackNs = 20e3;

// A few counters or flags are no regression, however small the case.
inline constexpr double kMemorySlackBytes = 64 << 10;

// The values are nanoseconds or bytes.
struct MetricChange {
  Metric::Kind kind;
  double before;
  double after;
  // A rise of more than this is a regression.
  double allowed;
  // A rise of this much fails even if it cannot be confirmed.
  double gross;

  bool Worse() const { return after - before > allowed; }
  bool Better() const { return before - after > allowed * after / before; }
  // Such as "host time 4.10 us -> 304 us".
  std::string Text() const;
};

// Each metric that both sides have. `tolerance` is that of the case's time or counts. A stored
// baseline may be from another machine, so its times get more room.
std::vector<MetricChange> CompareMetrics(const Measured& base, const Measured& head,
                                         double tolerance, CaseReport::Gate gate);

// The row's change, or the larger one of a metric that did not pass. It is infinite for a leak, and
// for a rise from zero.
double WorstChange(const CaseReport& row);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_METRICS_H_
