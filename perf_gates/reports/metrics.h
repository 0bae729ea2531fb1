// The words and figures for what is gated beside the typical time: the slow tail, the host time
// and device memory.

#ifndef KERNELGATE_PERF_GATES_REPORTS_METRICS_H_
#define KERNELGATE_PERF_GATES_REPORTS_METRICS_H_

#include <string>

#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

using Metric = CaseReport::Metric;

inline constexpr Metric::Kind kMetricKinds[] = {Metric::TAIL, Metric::HOST_TIME, Metric::MEMORY,
                                                Metric::LEAK};

// "slow tail", "host time", "memory" or "leak".
std::string MetricName(Metric::Kind kind);

// How the metric was judged; null if it was not.
const Metric* FindMetric(const CaseReport& row, Metric::Kind kind);

// Whether the metric is memory or a leak, and neither side has any.
bool IsZeroBytes(const CaseReport& row, Metric::Kind kind);

// "520 us" or "2.00 GiB"; empty if this side does not have the metric.
std::string MetricValue(const Measured& side, Metric::Kind kind);

// "130 us -> 520 us", as far as known. Bytes that are the same on both sides are given once.
std::string MetricSides(const CaseReport& row, Metric::Kind kind);

// "slow tail, host time" for a regression whose typical time or counts stayed within their
// tolerance, so that its own change does not explain it. Otherwise empty.
std::string RegressedMetrics(const CaseReport& row);

// "workspace 0 B -> 2.00 GiB, peak allocations 4.00 KiB".
std::string MemoryParts(const CaseReport& row);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_REPORTS_METRICS_H_
