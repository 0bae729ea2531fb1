#include "kernelgate/tools/profiling/suite.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/runner/progress.h"
#include "kernelgate/testing/timing/environment.h"
#include "kernelgate/testing/timing/results_file.h"
#include "kernelgate/tools/profiling/printing.h"
#include "kernelgate/tools/profiling/suite_folder.h"

namespace kernelgate::profiler {
namespace {

constexpr char kExamples[] = R"(Examples:
  profiler suite --out=results --tag=nightly
  profiler suite --out=results --shard=2/4 --verify=off --resume)";

class Clock {
 public:
  double Seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

int CasesLeft(const std::vector<Results>& all) {
  int left = 0;
  for (const Results& results : all) left += CountOf(CaseResult::NOT_RUN, results);
  return left;
}

absl::StatusOr<int> Run(const testing::CommandLine& line, const SuiteFlags& flags) {
  KG_ASSIGN_OR_RETURN(const auto devices, testing::ChooseDevices(flags.device));
  const runtime::DeviceInfo& device = devices.front();
  KG_ASSIGN_OR_RETURN(const std::vector<SuiteOp> ops, PlanSuite(flags, device.emulated));
  if (flags.worker) {
    KG_RETURN_IF_ERROR(Work(flags, device, ops));
    return kExitPass;
  }
  CatchInterrupts();
  KG_RETURN_IF_ERROR(PrepareFolder(flags, testing::DescribeEnvironment(device, flags.tag), ops));
  KG_ASSIGN_OR_RETURN(const Supervised run, Supervise(line, ops));
  return Summarize(flags, run);
}

}  // namespace

absl::Status Work(const SuiteFlags& flags, const runtime::DeviceInfo& device,
                  const std::vector<SuiteOp>& ops) {
  std::vector<Results> all;
  int total = 0;
  for (const SuiteOp& op : ops) {
    KG_ASSIGN_OR_RETURN(all.emplace_back(), ReadOpResults(op));
    total += all.back().cases_size();
  }
  const int done_before = total - CasesLeft(all);
  std::optional<testing::ResultsFile> file;
  KG_ASSIGN_OR_RETURN(const auto session,
                      testing::Session::Open(device, testing::DeviceLock::Mode::kExclusive,
                                             flags.session(), [&file](const std::string& message) {
                                               if (file) file->Fail(message);
                                             }));
  KG_ASSIGN_OR_RETURN(testing::Benchmarker benchmarker, flags.CreateBenchmarker(*session));

  perf_gates::Progress progress;
  const bool on_terminal = isatty(STDERR_FILENO) != 0;  // a log gets a line for each op
  const Clock clock;
  int done = done_before;
  for (size_t i = 0; i < ops.size(); ++i) {
    if (all[i].complete()) continue;
    file.emplace(ops[i].path, std::move(all[i]));
    const int done_at_start = done;
    for (int number = 0; number < std::ssize(ops[i].cases); ++number) {
      if (file->results().cases(number).status() != CaseResult::NOT_RUN) continue;
      if (on_terminal || done == done_at_start) {
        progress.Show(ProgressText(ops[i].name, done, total, done - done_before, clock.Seconds()),
                      static_cast<double>(done) / total);
      }
      file->Begin(number);
      file->End(benchmarker.Measure(ops[i].cases[number]));
      ++done;
      if (session->lost()) return file->Write();
    }
    KG_RETURN_IF_ERROR(file->Complete());
  }
  return absl::OkStatus();
}

absl::StatusOr<Supervised> Supervise(const testing::CommandLine& line,
                                     const std::vector<SuiteOp>& ops) {
  const Clock clock;
  std::vector<std::string> worker = line.command;
  worker.emplace_back("--worker");
  worker.insert(worker.end(), line.arguments.begin(), line.arguments.end());

  KG_ASSIGN_OR_RETURN(std::vector<Results> all, Settle(ops, ""));
  absl::Status stopped;
  while (stopped.ok() && CasesLeft(all) > 0) {
    const int left = CasesLeft(all);
    const absl::StatusOr<ProcessResult> run =
        RunProcess(worker, {.capture_out = false, .capture_err = false});
    KG_ASSIGN_OR_RETURN(all, Settle(ops, run.ok() ? run->Describe() : ""));
    stopped = run.status();
    if (run.ok() && CasesLeft(all) == left) {
      stopped = absl::UnknownError("the worker measured no case: it " + run->Describe());
    }
  }
  return Supervised{std::move(all), stopped, clock.Seconds()};
}

int Summarize(const SuiteFlags& flags, const Supervised& run) {
  const auto& [all, stopped, seconds] = run;
  Results joined;
  for (const Results& results : all) joined.MergeFrom(results);
  std::printf("%s\nThis run took %s. The results are in %s.\n%s", SuiteToTable(joined).c_str(),
              FormatSeconds(seconds).c_str(), flags.out.c_str(), WrongHeadline(joined).c_str());
  std::fflush(stdout);
  if (!stopped.ok()) {
    std::fprintf(stderr, "kernelgate: %s; --resume measures the %s left\n",
                 std::string(stopped.message()).c_str(), perf_gates::Cases(CasesLeft(all)).c_str());
  }
  if (CaughtInterrupt() != 0) return ExitCodeForSignal(CaughtInterrupt());
  // There may be more shards than cases that this device can run.
  const bool idle_shard =
      flags.shards > 1 && CountOf(CaseResult::UNSUPPORTED, joined) == joined.cases_size();
  return idle_shard ? kExitPass : ExitCodeOf(joined);
}

int SuiteMain(const testing::CommandLine& line) {
  SuiteFlags flags;
  flags.tier_name = "full";
  Command command("profiler suite", "Verifies and times every op, into a result file for each.",
                  kExamples);
  command.RequiredText("--out", "DIR", flags.out, "The folder for the result files");
  AddTierFlag(command, flags.tier_name, "Which cases (full)");
  AddShardFlag(command, flags.shard, flags.shards, "Only this part of each op's cases");
  command.Switch("--resume", flags.resume, "Go on with the run in that folder, if there is one");
  AddOpFlag(command, flags.ops);
  AddSuiteFlag(command, flags.suites);
  flags.AddTo(command);
  command.Switch("--worker", flags.worker, "Internal: be the process that measures");
  if (const std::optional<int> code = command.Parse(line.arguments)) return *code;
  if (flags.out.empty()) return testing::ReportError(absl::InvalidArgumentError("--out is empty"));
  const absl::StatusOr<int> code = Run(line, flags);
  return code.ok() ? *code : testing::ReportError(code.status());
}

}  // namespace kernelgate::profiler
