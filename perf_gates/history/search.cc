#include "kernelgate/perf_gates/history/search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <string>

#include "kernelgate/perf_gates/verdict/counts.h"
#include "kernelgate/perf_gates/verdict/metrics.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kLeakSeries[] = "memory.leaked_bytes_per_call";
constexpr char kTensorsSeries[] = "memory.tensor_bytes";

// One case's series, by metric.
using CaseSeries = std::map<std::string, const Timeline::Series*>;

double LatestValue(const CaseSeries& of_case, const std::string& metric) {
  const auto found = of_case.find(metric);
  return found == of_case.end() ? 0 : found->second->values.back();
}

// Whether the counts that fell since the run `from` pay for those that rose, as the gates judge it.
bool CountsPaidFor(const CaseSeries& of_case, int from) {
  Counts before, latest;
  for (const auto& [metric, series] : of_case) {
    const auto* field = Counts::descriptor()->FindFieldByName(metric);
    const auto at = std::ranges::find(series->runs, from);
    if (field == nullptr || at == series->runs.end()) continue;
    const auto set = [&](Counts& counts, double value) {
      Counts::GetReflection()->SetUInt64(&counts, field, static_cast<uint64_t>(value));
    };
    set(before, series->values[at - series->runs.begin()]);
    set(latest, series->values.back());
  }
  return CompareCounts(before, latest, 0).verdict != CaseReport::REGRESSION;
}

std::vector<FoundShift> SearchSeries(const Timeline::Series& series, const CaseSeries& of_case,
                                     ShiftRules rules) {
  const std::string& metric = series.quantity.metric;
  double slack = 0;
  if (metric == kTailMetric) {
    rules = rules.ForTail();
  } else if (metric == kHostMetric) {
    // Runs may be on different hosts, so their time gets the room that the stored gate gives it.
    slack = std::max(kStoredHostSlackNs, rules.tolerance * LatestValue(of_case, kTimeMetric));
    rules.gross = rules.tolerance = std::max(rules.tolerance, kStoredHostTolerance);
  } else if (metric == kMemoryMetric) {
    const double needed = LatestValue(of_case, kTensorsSeries) + std::ranges::min(series.values);
    slack = std::max(kMemorySlackBytes, rules.tolerance * needed);
  }
  const bool timed = UnitOf(series) == MetricUnit::kNanoseconds;
  const std::vector<Shift> shifts =
      timed ? FindShifts(series.values, rules) : FindExactShifts(series.values, slack);
  std::vector<FoundShift> found;
  for (const Shift& shift : shifts) {
    if (std::abs(shift.after - shift.before) <= slack) continue;
    const double limit = shift.before + std::max(slack, timed ? shift.before * rules.tolerance : 0);
    const bool paid =
        !timed && IsMainMetric(series) && CountsPaidFor(of_case, series.runs[shift.from]);
    found.push_back(
        {&series, shift, shift.after > shift.before && shifts.back().after > limit && !paid});
  }
  return found;
}

// Whether the tail only moved with the typical time, which then says it all.
bool TailFollows(const FoundShift& tail, const FoundShift& time) {
  if (tail.series->quantity.metric != kTailMetric || time.series->quantity.metric != kTimeMetric)
    return false;
  const auto starts_by_end_of = [](const FoundShift& a, const FoundShift& b) {
    return a.series->runs[a.shift.from] < b.series->runs[b.shift.to];
  };
  const auto size = [](const Shift& shift) { return std::log(shift.after / shift.before); };
  return starts_by_end_of(tail, time) && starts_by_end_of(time, tail) &&
         size(time.shift) / size(tail.shift) > 0.5;
}

}  // namespace

MetricUnit UnitOf(const Timeline::Series& series) {
  const std::string& metric = series.quantity.metric;
  if (metric == kTimeMetric || metric == kTailMetric || metric == kHostMetric)
    return MetricUnit::kNanoseconds;
  return metric == kMemoryMetric || metric.starts_with(kMemoryFieldPrefix) ? MetricUnit::kBytes
                                                                           : MetricUnit::kCount;
}

bool IsMainMetric(const Timeline::Series& series) {
  return series.quantity.metric == kTimeMetric || UnitOf(series) == MetricUnit::kCount;
}

bool IsSearched(const Timeline::Series& series) {
  if (series.quantity.metric == kLeakSeries) return std::ranges::max(series.values) > 0;
  return !series.quantity.metric.starts_with(kMemoryFieldPrefix);
}

ShiftRules RulesFor(const std::vector<Timeline>& timelines, double tolerance) {
  ShiftRules rules = {.tolerance = tolerance, .series_count = 0};
  for (const Timeline& timeline : timelines) {
    rules.series_count +=
        static_cast<int>(std::ranges::count(timeline.series, MetricUnit::kNanoseconds, UnitOf));
  }
  return rules;
}

std::vector<FoundShift> WorstShiftsFirst(const Timeline& timeline, const ShiftRules& rules) {
  std::map<std::string, CaseSeries> cases;
  for (const Timeline::Series& series : timeline.series)
    cases[series.quantity.id][series.quantity.metric] = &series;
  std::vector<FoundShift> all;
  for (const auto& [id, of_case] : cases) {
    std::vector<FoundShift> found;
    for (const auto& [metric, series] : of_case) {
      if (IsSearched(*series))
        std::ranges::copy(SearchSeries(*series, of_case, rules), std::back_inserter(found));
    }
    for (const FoundShift& each : found) {
      if (std::ranges::none_of(found, std::bind_front(TailFollows, each))) all.push_back(each);
    }
  }
  std::ranges::stable_sort(all, std::greater(), [](const FoundShift& each) {
    return std::pair(each.holds, each.shift.after / each.shift.before);
  });
  return all;
}

}  // namespace kernelgate::perf_gates
