#include "kernelgate/perf_gates/study/shift_trials.h"

#include <algorithm>
#include <numeric>

#include "kernelgate/perf_gates/history/shifts.h"
#include "kernelgate/perf_gates/statistics/summary.h"

namespace kernelgate::perf_gates {

ShiftTrials TryShifts(const Recording& recording, int trials) {
  const int cases = static_cast<int>(recording.size());
  const int runs = static_cast<int>(recording[0].size());
  const ShiftRules rules = {.series_count = cases};
  std::vector<std::vector<double>> times(cases), tails(cases), slow_tails(cases);
  for (int c = 0; c < cases; ++c) {
    for (Repetitions process : recording[c]) {
      times[c].push_back(ProcessTime(process));
      tails[c].push_back(TailTime(process).value_or(times[c].back()));
      for (size_t i = 0; 10 * (i + 1) <= 3 * process.size(); ++i) process[i] *= 10;
      slow_tails[c].push_back(TailTime(process).value_or(times[c].back()));
    }
  }
  // `value` is given a position in the history, and the process that stands there.
  const auto search = [](const std::vector<int>& order, const ShiftRules& by, const auto& value) {
    std::vector<double> series;
    for (int i = 0; i < std::ssize(order); ++i) series.push_back(value(i, order[i]));
    return FindShifts(series, by);
  };
  const auto alarms = [&](const std::vector<int>& order) {
    for (int c = 0; c < cases; ++c) {
      if (!search(order, rules, [&](int, int run) { return times[c][run]; }).empty() ||
          !search(order, rules.ForTail(), [&](int, int run) { return tails[c][run]; }).empty()) {
        return true;
      }
    }
    return false;
  };
  const auto any_slower = [](const std::vector<Shift>& shifts) {
    return std::ranges::any_of(shifts, [](const Shift& each) { return each.after > each.before; });
  };

  ShiftTrials result = {};
  std::vector<int> order(runs);
  std::iota(order.begin(), order.end(), 0);
  const auto alarms_in_stretches = [&](int shortest, int longest) {
    std::vector<double> alarmed;
    for (int begin = 0; begin < runs; ++begin) {
      for (int end = begin + shortest; end <= std::min(runs, begin + longest); ++end)
        alarmed.push_back(alarms({order.begin() + begin, order.begin() + end}));
    }
    return Mean(alarmed);
  };
  result.few_runs = alarms_in_stretches(2, kMinRuns - 1);
  result.as_recorded = alarms_in_stretches(kMinRuns, runs);

  std::mt19937_64 random(1), placing(2);
  std::vector<double> factors = {10, 10, 10, 10, 10, 10, 1, 1, 1, 1};
  const double share = 1.0 / trials;
  for (int trial = 0; trial < trials; ++trial) {
    std::ranges::shuffle(order, random);
    result.shuffled += share * alarms(order);
    std::vector<int> year(365);
    for (int& run : year) run = static_cast<int>(random() % runs);
    result.year_long += share * alarms(year);
    const int c = trial % cases;
    const auto found = [&](int length, const auto& factor) {
      return share * any_slower(search({order.begin(), order.begin() + length}, rules,
                                       [&](int i, int run) { return times[c][run] * factor(i); }));
    };
    result.step += found(runs, [&](int i) { return 2 * i >= runs ? 1.1 : 1; });
    result.recent_step += found(runs, [&](int i) { return i >= runs - 3 ? 1.2 : 1; });
    result.creep += found(runs, [&](int i) { return 1 + 0.15 * i / (runs - 1); });
    result.last_run += found(runs, [&](int i) { return i == runs - 1 ? 2 : 1; });
    result.short_step += found(6, [&](int i) { return i >= 3 ? 2 : 1; });
    std::ranges::shuffle(factors, placing);
    result.most_runs +=
        found(runs, [&](int i) { return runs - i <= 10 ? factors[runs - 1 - i] : 1; });
    result.tail += share * any_slower(search(order, rules.ForTail(), [&](int i, int run) {
                     return (i >= runs - 3 ? slow_tails : tails)[c][run];
                   }));
  }
  return result;
}

}  // namespace kernelgate::perf_gates
