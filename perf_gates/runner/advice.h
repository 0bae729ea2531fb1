// The commands that a report offers, in a form that works where the gate ran.

#ifndef KERNELGATE_PERF_GATES_RUNNER_ADVICE_H_
#define KERNELGATE_PERF_GATES_RUNNER_ADVICE_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

inline constexpr char kReasonToFillIn[] = "SAY WHY IT IS SLOWER";

struct Advice {
  // Runs the kernelgate command.
  Words kernelgate = {"kernelgate"};
  // Names the thresholds folder to it; empty where that is the default.
  Words thresholds = {};
  // Tells it what to measure, and comes last. Empty if there are no baselines to mend.
  Words source = {};
  // Where Bazel builds the ops, each one's perf test, and the flags that choose the back end.
  std::map<std::string, std::string> perf_tests = {};
  Words bazel = {};
  Words bazel_flags = {};
  // The benchmarks among the ops of a bundle or a project, whose devices --device does not choose.
  std::set<std::string> benchmarks = {};
  // Repeat the paired gate, with --case between them.
  Words paired = {};
  Words paired_end = {};
  // Whether their paths start in our own folder, which is not so in a Bazel test.
  bool from_here = true;
};

// For programs that Bazel builds: here with tools/bazel, or with plain Bazel in another workspace.
Words KernelgateUnderBazel(bool own_workspace);
Advice BazelAdvice(const Plan& plan, bool own_workspace);

// Sets the commands of every row but the correctness tests'. `full_only` names the cases that the
// presubmit tier lacks.
void AddCommands(const Advice& advice, const std::set<std::string>& full_only, Report& report);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_ADVICE_H_
