#include "kernelgate/perf_gates/verdict/metrics.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/policy/policy.h"
#include "kernelgate/perf_gates/statistics/comparison.h"

namespace kernelgate::perf_gates {
namespace {

// The tail is a third of the calls, so this many tolerances in it cost the mean time one.
constexpr double kTailTolerances = 3;
// How much interference a machine has shows in the tail first.
constexpr double kMinStoredTailTolerance = 0.5;

// Two builds of the same launcher can differ by this much, from where their code lies.
constexpr double kMinHostTolerance = 0.2;
constexpr double kHostSlackNs = 1e3;

MetricChange CompareTail(const Measured& base, const Measured& head, double tolerance,
                         bool stored) {
  const double share = std::max(kTailTolerances * tolerance, stored ? kMinStoredTailTolerance : 0);
  return {Metric::TAIL, base.tail_ns(), head.tail_ns(), share * base.tail_ns(),
          kTailTolerances * kGrossSlowdown * base.tail_ns()};
}

// The caller waits for the host and then for the device. So the host may add the tolerance of the
// device's time, and whatever the device has saved.
MetricChange CompareHostTime(const Measured& base, const Measured& head, double tolerance,
                             bool stored) {
  const double before = base.host_ns();
  const double of_host = stored ? kStoredHostTolerance : std::max(tolerance, kMinHostTolerance);
  const double allowed = std::max({tolerance * base.time_ns(), of_host * before,
                                   stored ? kStoredHostSlackNs : kHostSlackNs}) +
                         std::max(0.0, base.time_ns() - head.time_ns());
  return {Metric::HOST_TIME, before, head.host_ns(), allowed,
          std::max({2 * allowed, before, kGrossSlowdown * (base.time_ns() + before)})};
}

// The tolerance is of all that the call needs, tensors included.
MetricChange CompareMemory(const DeviceMemory& base, const DeviceMemory& head, double tolerance) {
  const auto extra = [](const DeviceMemory& memory) {
    return static_cast<double>(memory.workspace_bytes()) +
           static_cast<double>(memory.peak_allocated_bytes());
  };
  const auto tensors = static_cast<double>(std::min(base.tensor_bytes(), head.tensor_bytes()));
  double allowed = std::max(kMemorySlackBytes,
                            std::max(tolerance, kDefaultPairedTolerance) * (tensors + extra(base)));
  // A static buffer is counted for the first case to run, which depends on the cases chosen.
  if (head.inherited_bytes() < base.inherited_bytes()) {
    allowed += static_cast<double>(base.inherited_bytes());
  }
  return {Metric::MEMORY, extra(base), extra(head), allowed, allowed};
}

}  // namespace

std::string MetricChange::Text() const {
  if (kind == Metric::MEMORY) {
    const auto bytes = [](double value) {
      return FormatBytes(static_cast<uint64_t>(std::min(value, 0x1p63)));
    };
    return absl::StrCat("device memory ", bytes(before), " -> ", bytes(after));
  }
  return absl::StrCat(kind == Metric::TAIL ? "slow tail " : "host time ", FormatDuration(before),
                      " -> ", FormatDuration(after));
}

std::vector<MetricChange> CompareMetrics(const Measured& base, const Measured& head,
                                         double tolerance, CaseReport::Gate gate) {
  const bool stored = gate == CaseReport::STORED;
  std::vector<MetricChange> changes;
  if (base.has_tail_ns() && head.has_tail_ns()) {
    changes.push_back(CompareTail(base, head, tolerance, stored));
  }
  if (base.has_host_ns() && head.has_host_ns()) {
    changes.push_back(CompareHostTime(base, head, tolerance, stored));
  }
  if (base.has_memory() && head.has_memory()) {
    changes.push_back(CompareMemory(base.memory(), head.memory(), tolerance));
  }
  return changes;
}

double WorstChange(const CaseReport& row) {
  // Counts that rose from zero have no change.
  const bool unbounded = !row.has_change() && row.has_tolerance();
  double worst = unbounded ? INFINITY : row.change();
  for (const Metric& metric : row.metrics()) {
    if (metric.verdict() == CaseReport::PASS || metric.verdict() == CaseReport::IMPROVED) continue;
    worst = std::max(worst, metric.has_change() ? metric.change() : INFINITY);
  }
  return worst;
}

}  // namespace kernelgate::perf_gates
