#include "kernelgate/perf_gates/study/rules.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "kernelgate/perf_gates/fleet/merge.h"
#include "kernelgate/perf_gates/statistics/summary.h"
#include "kernelgate/perf_gates/verdict/conclude.h"
#include "kernelgate/perf_gates/verdict/judge.h"
#include "kernelgate/perf_gates/verdict/shard.h"

namespace kernelgate::perf_gates {
namespace {

constexpr double kNormalQuantile975 = 1.959964;

void AddProcess(const Repetitions& repetitions, size_t index, Measurements& side) {
  CaseMeasurements& c = side.cases[std::to_string(index)];
  c.processes.push_back(side.process_count);
  c.AddRepetitions(repetitions);
}

Report Judge(const Trial& trial, int screening, const Shard& shard = {}) {
  const DeviceThresholds none;
  const Policy policy(none);
  const int processes = static_cast<int>(trial[0].head.size());
  Measurements base, head;
  Judgement judgement;
  for (int round = 0; round < processes; ++round) {
    const bool confirming = screening > 0 && round >= screening;
    if (confirming && judgement.unsettled.empty()) break;
    for (size_t i = 0; i < trial.size(); ++i) {
      if (!shard.Owns(i)) continue;
      if (confirming && !judgement.unsettled.contains(std::to_string(i))) continue;
      AddProcess(trial[i].base[round], i, base);
      AddProcess(trial[i].head[round], i, head);
    }
    base.process_count = head.process_count = round + 1;
    if (round + 1 == processes || (screening > 0 && round + 1 >= screening)) {
      judgement =
          JudgePaired(base, head, policy,
                      {.false_alarm_rate = shard.ShareOf(kFalseAlarmRate), .screening = screening});
    }
  }
  shard.Mark("trial", judgement.report);
  Conclude(judgement.report, /*may_be_empty=*/true);
  return std::move(judgement.report);
}

std::vector<Call> Calls(const Report& report) {
  std::vector<Call> calls(report.cases_size(), Call::kPass);
  for (const CaseReport& row : report.cases()) {
    Call& call = calls.at(std::stoul(row.id()));
    if (row.verdict() == CaseReport::INCONCLUSIVE) call = Call::kInconclusive;
    // Whatever the exit code, a case that fails stops the change.
    if (row.fails()) call = Call::kSlower;
  }
  return calls;
}

std::vector<double> Pooled(const Processes& processes) {
  std::vector<double> all;
  for (const Repetitions& each : processes) all.insert(all.end(), each.begin(), each.end());
  return all;
}

template <typename IsSlower>
std::vector<Call> EachCase(const Trial& trial, IsSlower is_slower) {
  std::vector<Call> calls;
  for (const CaseTrial& c : trial) {
    calls.push_back(is_slower(Pooled(c.base), Pooled(c.head)) ? Call::kSlower : Call::kPass);
  }
  return calls;
}

}  // namespace

std::vector<Call> Kernelgate(const Trial& trial) { return Calls(Judge(trial, 0)); }
std::vector<Call> KernelgateScreened(const Trial& trial) {
  return Calls(Judge(trial, ScreeningProcesses(trial.size(), true)));
}

Rule KernelgateSharded(int count, bool share_the_rate) {
  return [=](const Trial& trial) {
    std::vector<ShardReport> shards;
    for (int number = 1; number <= count; ++number) {
      const Shard shard = {.number = number, .count = count, .total = share_the_rate ? count : 1};
      shards.push_back({"", Judge(trial, ScreeningProcesses(trial.size(), true), shard)});
      shards.back().report.mutable_shard()->set_total(count);
    }
    return Calls(MergeShards(shards));
  };
}

std::vector<Call> UTest(const Trial& trial) {
  return EachCase(trial, [](std::vector<double> base, const std::vector<double>& head) {
    std::sort(base.begin(), base.end());
    double u = 0;
    for (const double value : head) {
      const auto [low, high] = std::equal_range(base.begin(), base.end(), value);
      u += static_cast<double>((low - base.begin()) + (high - base.begin())) / 2;
    }
    // The normal approximation. Leaving out the correction for ties favours this rule slightly.
    const auto n = static_cast<double>(base.size()), m = static_cast<double>(head.size());
    const double z = (std::abs(u - n * m / 2) - 0.5) / std::sqrt(n * m * (n + m + 1) / 12);
    return z > kNormalQuantile975 && Mean(head) > Mean(base);
  });
}

Rule FixedLimit(double limit) {
  return [limit](const Trial& trial) {
    return EachCase(trial,
                    [limit](const std::vector<double>& base, const std::vector<double>& head) {
                      return Mean(head) > Mean(base) * (1 + limit);
                    });
  };
}

Score ScoreRule(const Rule& rule, const Workload& workload, int processes, double slowdown,
                int trials) {
  std::mt19937_64 random(processes);
  Score score;
  const double share = 1.0 / trials;
  for (int number = 0; number < trials; ++number) {
    Trial trial = workload(processes, random);
    const std::vector<Call> calls = rule(trial);
    if (std::ranges::count(calls, Call::kSlower) > 0) score.false_alarms += share;
    score.inconclusive += share *
                          static_cast<double>(std::ranges::count(calls, Call::kInconclusive)) /
                          static_cast<double>(calls.size());

    const size_t slowed = number % trial.size();
    for (Repetitions& repetitions : trial[slowed].head) {
      for (double& value : repetitions) value *= 1 + slowdown;
    }
    const Call call = rule(trial)[slowed];
    if (call == Call::kSlower) score.caught += share;
    if (call == Call::kPass) score.passed += share;
  }
  return score;
}

int CountFalseAlarms(const Rule& rule, const Workload& workload, int processes, int trials) {
  std::mt19937_64 random(processes);
  int alarms = 0;
  for (int number = 0; number < trials; ++number) {
    if (std::ranges::count(rule(workload(processes, random)), Call::kSlower) > 0) ++alarms;
  }
  return alarms;
}

}  // namespace kernelgate::perf_gates
