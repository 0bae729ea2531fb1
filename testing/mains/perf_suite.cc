#include "kernelgate/testing/mains/perf_suite.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "absl/strings/match.h"
#include "benchmark/benchmark.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/perf_gates/runner/stored_gate.h"
#include "kernelgate/testing/spec/suites.h"
#include "kernelgate/testing/timing/benchmarker.h"
#include "kernelgate/testing/timing/environment.h"
#include "kernelgate/testing/timing/results_file.h"

namespace kernelgate::testing {
namespace {

// Rewriting a longer file at every case would take more time than the cases do.
constexpr size_t kCasesPerStride = 1000;

struct MeasureFlags : RunFlags {
  std::string plan;
  std::string measure;
};

absl::StatusOr<int> WritePlan(const MeasureFlags& flags) {
  KG_ASSIGN_OR_RETURN(const auto ops, KG_CATCH(FindOps(RegisteredOps(), flags.ops)));
  KG_ASSIGN_OR_RETURN(const auto devices, ChooseDevices(flags.device));
  Plan plan;
  for (const runtime::DeviceInfo& device : devices) {
    Plan::DevicePlan& device_plan = *plan.add_devices();
    *device_plan.mutable_environment() = DescribeEnvironment(device, flags.tag);
    for (const OpSpec* op : ops) {
      Plan::OpPlan& op_plan = *device_plan.add_ops();
      op_plan.set_name(op->name);
      op_plan.set_label(op->label);
      KG_ASSIGN_OR_RETURN(std::vector<Case> cases,
                          KG_CATCH(PerfCases(*op, device.emulated, flags.tier())));
      // An unknown suite is no error: it may be that of another program of the same gate.
      KG_ASSIGN_OR_RETURN(cases,
                          KG_CATCH(InSuites(std::move(cases), flags.suites, device.emulated)));
      for (const Case& each : cases) op_plan.add_case_ids(each.id);
    }
  }
  KG_RETURN_IF_ERROR(perf_gates::WritePlan(flags.plan, plan));
  return kExitPass;
}

bool Failed(const CaseResult& result) {
  return result.status() == CaseResult::WRONG || result.status() == CaseResult::ERROR;
}

int ReportFailures(const Results& results) {
  int code = kExitPass;
  for (const CaseResult& result : results.cases()) {
    if (result.status() == CaseResult::OK || result.status() == CaseResult::UNSUPPORTED) continue;
    const int failed = ReportError(absl::UnknownError(result.id() + ": " + result.message()));
    // A wrong result outranks a failure to measure.
    if (code != kExitFail) code = result.status() == CaseResult::WRONG ? kExitFail : failed;
  }
  if (code == kExitFail) std::puts("WRONG");
  return code;
}

CaseResult RunBenchmark(benchmark::State& state, Benchmarker& benchmarker, const Case& perf_case) {
  CaseResult result = benchmarker.Measure(perf_case, [&state](const Benchmarker::Sampler& sample) {
    while (state.KeepRunning()) {
      KG_ASSIGN_OR_RETURN(const double nanoseconds, sample());
      state.SetIterationTime(nanoseconds * 1e-9);
    }
    return absl::OkStatus();
  });
  if (result.status() != CaseResult::OK) {
    state.SkipWithError(result.message().c_str());
  } else if (result.has_counts()) {
    // The emulator's time is no result, and no reader of Google Benchmark's output may use it.
    state.SkipWithError("counted on the emulator, not timed");
  } else {
    state.counters["flops"] = {result.flops(), benchmark::Counter::kIsIterationInvariantRate};
    state.counters["bytes"] = {result.bytes(), benchmark::Counter::kIsIterationInvariantRate};
  }
  return result;
}

class SilentReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>&) override {}
};

absl::StatusOr<int> Measure(const MeasureFlags& flags) {
  KG_ASSIGN_OR_RETURN(const auto devices, ChooseDevices(flags.device));
  const runtime::DeviceInfo& device = devices.front();
  Results planned;
  *planned.mutable_environment() = DescribeEnvironment(device, flags.tag);
  KG_ASSIGN_OR_RETURN(const auto ops, KG_CATCH(Select(RegisteredOps(), flags, device.emulated)));
  for (const SelectedOp& each : ops) {
    if (each.whole) planned.add_whole_ops(each.op->name);
  }
  const std::vector<Case> cases = AllCases(ops);
  for (const Case& each : cases) *planned.add_cases() = PlannedResult(each);
  ResultsFile file(flags.measure, std::move(planned),
                   1 + static_cast<int>(cases.size() / kCasesPerStride));
  KG_RETURN_IF_ERROR(file.Write());

  KG_ASSIGN_OR_RETURN(const auto session,
                      Session::Open(device, DeviceLock::Mode::kExclusive, flags.session(),
                                    [&file](const std::string& message) { file.Fail(message); }));
  KG_ASSIGN_OR_RETURN(Benchmarker benchmarker, Benchmarker::Create(*session, Checks::kTimedCalls));
  if (const char* folder = std::getenv(perf_gates::kSharedFolderVariable))
    benchmarker.ShareFolder(folder);
  for (int number = 0; number < std::ssize(cases); ++number) {
    benchmark::RegisterBenchmark(cases[number].id.c_str(),
                                 [&, number](benchmark::State& state) {
                                   // With --benchmark_repetitions, a failure must outlast the rest.
                                   if (Failed(file.results().cases(number))) {
                                     return state.SkipWithError("an earlier repetition failed");
                                   }
                                   file.Begin(number);
                                   file.End(RunBenchmark(state, benchmarker, cases[number]));
                                 })
        ->UseManualTime()
        // Left to itself, it would repeat a 5 us kernel 100,000 times.
        ->Iterations(benchmarker.repetitions())
        ->Unit(benchmark::kMicrosecond);
  }
  SilentReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  KG_RETURN_IF_ERROR(file.Complete());
  return ReportFailures(file.results());
}

bool AsksToMeasure(const std::string& argument) {
  const std::string_view name = std::string_view(argument).substr(0, argument.find('='));
  return name == "--plan" || name == "--measure";
}

}  // namespace

int PerfMain(CommandLine line) {
  if (std::ranges::none_of(line.arguments, AsksToMeasure)) {
    return perf_gates::StoredGateMain(std::move(line.command), std::move(line.arguments));
  }
  const auto is_for_benchmark = [](const std::string& argument) {
    return absl::StartsWith(argument, "--benchmark_");
  };
  CommandLine library = line;
  std::erase_if(library.arguments, std::not_fn(is_for_benchmark));
  std::erase_if(line.arguments, is_for_benchmark);
  ConsumeFlags(library, [](int* argc, char** argv) { benchmark::Initialize(argc, argv); });
  line.arguments.insert(line.arguments.end(), library.arguments.begin(), library.arguments.end());

  MeasureFlags flags;
  Command command(line.command.front(), "Measures perf cases once, with no verdict.",
                  "Example:\n  profiler perf --op=gemm --measure=gemm.json\n\n"
                  "Google Benchmark's flags work too.");
  AddMeasuringFlags(command, flags.plan, flags.measure, flags.cases_file);
  AddOpFlag(command, flags.ops);
  AddSuiteFlag(command, flags.suites);
  AddTierFlag(command, flags.tier_name, "Which cases (presubmit)");
  AddTagFlag(command, flags.tag);
  flags.AddTo(command);
  if (const std::optional<int> code = command.Parse(line.arguments)) return *code;
  if (flags.plan.empty() == flags.measure.empty()) {
    return ReportError(absl::InvalidArgumentError("give a file to one of --plan and --measure"));
  }
  const absl::StatusOr<int> code = flags.plan.empty() ? Measure(flags) : WritePlan(flags);
  return code.ok() ? *code : ReportError(code.status());
}

}  // namespace kernelgate::testing
