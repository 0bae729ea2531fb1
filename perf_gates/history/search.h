// Searches every metric of a history's cases for shifts, each by the rules that suit it.
#ifndef KERNELGATE_PERF_GATES_HISTORY_SEARCH_H_
#define KERNELGATE_PERF_GATES_HISTORY_SEARCH_H_

#include <vector>

#include "kernelgate/perf_gates/history/shifts.h"
#include "kernelgate/perf_gates/history/store.h"

namespace kernelgate::perf_gates {

enum class MetricUnit { kNanoseconds, kBytes, kCount };
MetricUnit UnitOf(const Timeline::Series& series);

// Whether it is a case's time or one of its counts.
bool IsMainMetric(const Timeline::Series& series);
// The parts of the device memory, and a leak that never was, are only kept.
bool IsSearched(const Timeline::Series& series);

struct FoundShift {
  const Timeline::Series* series;
  Shift shift;
  bool holds;  // whether the case is still slower than before it
};
// For one search of all these timelines.
ShiftRules RulesFor(const std::vector<Timeline>& timelines, double tolerance);
std::vector<FoundShift> WorstShiftsFirst(const Timeline& timeline, const ShiftRules& rules);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_HISTORY_SEARCH_H_
