// Rules that say which cases got slower: ours, and those in common use.

#ifndef KERNELGATE_PERF_GATES_STUDY_RULES_H_
#define KERNELGATE_PERF_GATES_STUDY_RULES_H_

#include <functional>
#include <vector>

#include "kernelgate/perf_gates/study/workloads.h"

namespace kernelgate::perf_gates {

enum class Call { kPass, kSlower, kInconclusive };
using Rule = std::function<std::vector<Call>(const Trial&)>;

// As `kernelgate compare` judges, with a 3% tolerance.
std::vector<Call> Kernelgate(const Trial& trial);
// As `kernelgate ab` does: a screening, and then more for the unsettled cases while any are left.
std::vector<Call> KernelgateScreened(const Trial& trial);
// The same in shards, which are then merged. Unless they share the false-alarm rate, they stand for
// as many separate gates.
Rule KernelgateSharded(int count, bool share_the_rate = true);

// The others pool the repetitions of a side's processes.
// Google Benchmark's compare.py: a two-sided Mann-Whitney U test at 0.05, and a higher mean.
std::vector<Call> UTest(const Trial& trial);
// The mean rose by more than `limit`. Composable Kernel's limit is 0.01.
Rule FixedLimit(double limit);

struct Score {
  double false_alarms = 0;  // the share of unchanged suites that failed
  double inconclusive = 0;  // the share of their cases that were inconclusive
  // With one case of a suite slowed: the shares in which it was called slower, and called a pass.
  double caught = 0;
  double passed = 0;
};

// The same arguments give the same trials, whatever the rule.
Score ScoreRule(const Rule& rule, const Workload& workload, int processes, double slowdown,
                int trials);

// How many unchanged suites of `trials` fail.
int CountFalseAlarms(const Rule& rule, const Workload& workload, int processes, int trials);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_STUDY_RULES_H_
