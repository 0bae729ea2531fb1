#include "kernelgate/perf_gates/reports/metrics.h"

#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/units.h"

namespace kernelgate::perf_gates {
namespace {

bool IsBytes(Metric::Kind kind) { return kind == Metric::MEMORY || kind == Metric::LEAK; }

uint64_t BytesOf(const Measured& side, Metric::Kind kind) {
  const DeviceMemory& memory = side.memory();
  return kind == Metric::LEAK ? memory.leaked_bytes_per_call()
                              : memory.workspace_bytes() + memory.peak_allocated_bytes();
}

// A lone value is the head's, so that of a base is marked.
std::string FromTo(const std::string& base, const std::string& head) {
  if (base.empty()) return head;
  return absl::StrCat(base, " -> ", head.empty() ? "?" : head);
}

template <typename Bytes>
std::string ByteSides(const CaseReport& row, Bytes bytes) {
  const auto text = [&](const Measured& side) {
    return side.has_memory() ? FormatBytes(bytes(side)) : "";
  };
  const bool same = row.head().has_memory() && bytes(row.base()) == bytes(row.head());
  return FromTo(same ? "" : text(row.base()), text(row.head()));
}

}  // namespace

std::string MetricName(Metric::Kind kind) {
  if (kind == Metric::TAIL) return "slow tail";
  if (kind == Metric::HOST_TIME) return "host time";
  return kind == Metric::MEMORY ? "memory" : "leak";
}

const Metric* FindMetric(const CaseReport& row, Metric::Kind kind) {
  for (const Metric& metric : row.metrics()) {
    if (metric.kind() == kind) return &metric;
  }
  return nullptr;
}

bool IsZeroBytes(const CaseReport& row, Metric::Kind kind) {
  return IsBytes(kind) && BytesOf(row.base(), kind) == 0 && BytesOf(row.head(), kind) == 0;
}

std::string MetricValue(const Measured& side, Metric::Kind kind) {
  if (IsBytes(kind)) return side.has_memory() ? FormatBytes(BytesOf(side, kind)) : "";
  if (kind == Metric::TAIL) return side.has_tail_ns() ? FormatDuration(side.tail_ns()) : "";
  return side.has_host_ns() ? FormatDuration(side.host_ns()) : "";
}

std::string MetricSides(const CaseReport& row, Metric::Kind kind) {
  if (!IsBytes(kind)) return FromTo(MetricValue(row.base(), kind), MetricValue(row.head(), kind));
  return ByteSides(row, [kind](const Measured& side) { return BytesOf(side, kind); });
}

std::string RegressedMetrics(const CaseReport& row) {
  // A regression with no change is a count that rose from zero.
  const bool explained = !row.has_change() || row.change() > row.tolerance();
  if (row.verdict() != CaseReport::REGRESSION || explained) return "";
  std::vector<std::string> names;
  for (const Metric& metric : row.metrics()) {
    if (metric.verdict() == CaseReport::REGRESSION) names.push_back(MetricName(metric.kind()));
  }
  return absl::StrJoin(names, ", ");
}

std::string MemoryParts(const CaseReport& row) {
  const auto workspace = [](const Measured& side) { return side.memory().workspace_bytes(); };
  const auto peak = [](const Measured& side) { return side.memory().peak_allocated_bytes(); };
  return absl::StrCat("workspace ", ByteSides(row, workspace), ", peak allocations ",
                      ByteSides(row, peak));
}

}  // namespace kernelgate::perf_gates
