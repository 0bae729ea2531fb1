#include "kernelgate/perf_gates/study/shift_trials.h"

#include <algorithm>
#include <numeric>

#include "kernelgate/perf_gates/history/shifts.h"
#include "kernelgate/perf_gates/statistics/summary.h"

namespace kernelgate::perf_gates {

ShiftTrials TryShifts(const Recording& recording, int trials) {
  const int cases = static_cast<int>(recording.size());
  const int runs = static_cast<int>(recording[0].size());
  std::vector<std::vector<double>> times(cases);
  for (int c = 0; c < cases; ++c) {
    for (const Repetitions& process : recording[c]) times[c].push_back(ProcessTime(process));
  }
  const auto search = [&](int c, const std::vector<int>& order, const auto& slowdown) {
    std::vector<double> series;
    for (int i = 0; i < std::ssize(order); ++i)
      series.push_back(times[c][order[i]] * (1 + slowdown(i)));
    return FindShifts(series, {.series_count = cases});
  };
  const auto alarms = [&](const std::vector<int>& order) {
    for (int c = 0; c < cases; ++c) {
      if (!search(c, order, [](int) { return 0.0; }).empty()) return true;
    }
    return false;
  };

  ShiftTrials result = {};
  std::vector<int> order(runs);
  std::iota(order.begin(), order.end(), 0);
  int stretches = 0;
  for (int begin = 0; begin < runs; ++begin) {
    for (int end = begin + kFewestRuns; end <= runs; ++end, ++stretches)
      result.as_recorded += alarms({order.begin() + begin, order.begin() + end});
  }
  result.as_recorded /= stretches;

  std::mt19937_64 random(1);
  const double share = 1.0 / trials;
  for (int trial = 0; trial < trials; ++trial) {
    std::ranges::shuffle(order, random);
    result.shuffled += share * alarms(order);
    std::vector<int> year(365);
    for (int& run : year) run = static_cast<int>(random() % runs);
    result.year_long += share * alarms(year);
    const auto found = [&](const auto& slowdown) {
      return std::ranges::any_of(search(trial % cases, order, slowdown),
                                 [](const Shift& shift) { return shift.after > shift.before; });
    };
    result.step += share * found([&](int i) { return 2 * i >= runs ? 0.1 : 0; });
    result.recent_step += share * found([&](int i) { return i >= runs - 3 ? 0.2 : 0; });
    result.creep += share * found([&](int i) { return 0.15 * i / (runs - 1); });
  }
  return result;
}

}  // namespace kernelgate::perf_gates
