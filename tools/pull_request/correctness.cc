#include "kernelgate/tools/pull_request/correctness.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/runner/progress.h"

namespace kernelgate::perf_gates {
namespace {

constexpr size_t kLongestFailure = 1500;

struct TestFailure {
  std::string text;
  // What replays the case, each flag after a space; empty if the failure is of no one case.
  std::string flags = "";
};

// GoogleTest's first failure, if it reported one.
std::optional<TestFailure> FirstFailure(const std::string& out, const Words& command) {
  const size_t failure = out.find(": Failure\n");
  if (failure == std::string::npos) return std::nullopt;
  const size_t begin = out.find('\n', failure) + 1;
  const std::string text = out.substr(begin, out.find("[  FAILED  ]", begin) - begin);
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(text, "\n  replay: " + ShellJoin(command));
  return TestFailure{Shorten(parts.first, kLongestFailure),
                     parts.second.substr(0, parts.second.find('\n'))};
}

}  // namespace

absl::Status TestCorrectness(const std::set<std::string>& ops, const PullRequestJob& job,
                             const JobFolder& folder, const MeasureOptions& options,
                             const Advice& advice, Report& report) {
  const Words command = {folder.HeadBundle() + "/bin/profiler", "test"};
  // With TEST_TARGET, the profiler would offer to replay whatever test runs `pr`.
  const ProcessOptions process = {
      .environment = {{"TEST_TARGET", std::nullopt}},
      .timeout = options.program.timeout.value_or(absl::InfiniteDuration()),
      .out_is_log = true};
  Progress progress;
  double done = 0;
  for (const std::string& op : ops) {
    progress.Show("testing " + op, done++ / static_cast<double>(ops.size()));
    KG_ASSIGN_OR_RETURN(const ProcessResult result,
                        RunProcess(Concatenate({command, {"--op=" + op}}), process));
    const std::optional<TestFailure> failure = FirstFailure(result.out, command);
    CaseReport& row = *report.add_cases();
    row.set_id(op + "_test");
    row.set_op(op);
    row.set_gate(CaseReport::CORRECTNESS);
    row.set_verdict(result.ok()                                ? CaseReport::PASS
                    : result.exit_code == kExitFail && failure ? CaseReport::WRONG
                                                               : CaseReport::ERROR);
    row.set_fails(!result.ok());
    if (!result.ok())
      row.set_message(failure ? failure->text : "the correctness test " + result.Describe());

    const std::string flags = failure ? failure->flags : "";
    const std::string& profiler = options.job_is_kept ? command[0] : job.built_profiler();
    const std::string replay = ShellJoin({profiler, "test", "--op=" + op}) + flags;
    const auto test = advice.perf_tests.find(op);
    if (test == advice.perf_tests.end()) {
      row.set_reproduce_command(replay);
      continue;
    }
    row.set_id(test->second.substr(0, test->second.rfind("_perf_test")) + "_test");
    row.set_reproduce_command(
        ShellJoin(Concatenate({advice.bazel, {"test"}, advice.bazel_flags, {row.id()}})) +
        absl::StrReplaceAll(flags, {{" ", " --test_arg="}}));
    // The machine that measures may have no Bazel.
    if (options.job_is_kept && !result.ok())
      absl::StrAppend(row.mutable_message(), "\n  replay: ", replay);
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::perf_gates
