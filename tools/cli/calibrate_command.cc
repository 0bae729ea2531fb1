#include <memory>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/runner/filter_check.h"
#include "kernelgate/perf_gates/runner/paired_flags.h"
#include "kernelgate/perf_gates/runner/progress.h"
#include "kernelgate/perf_gates/verdict/calibrate.h"
#include "kernelgate/tools/cli/sources.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kCalibrateExamples[] = R"(Examples:
  kernelgate calibrate bundle --op gemm
  kernelgate calibrate --processes 6 -- ./my_benchmark --benchmark_min_time=0.05s
  kernelgate calibrate runs-of-one-binary/ --csv detectable.csv)";

struct CalibrateFlags {
  SourceFlags sources;
  PairedFlags paired;
  ProgramOptions program;
  int processes = 12;
  std::optional<uint64_t> seed;
};

absl::Status Measure(const Program& program, const Plan::DevicePlan& device,
                     const CalibrateFlags& flags, std::vector<Results>& into) {
  const std::set<std::string> ids = PlannedCases(device, flags.paired.filter);
  const int total = 2 * flags.processes;
  Progress progress;
  for (int done = 0; done < total && !ids.empty(); ++done) {
    progress.Show(absl::StrCat("measuring ", Cases(ids.size()), " in ", total, " processes"),
                  static_cast<double>(done) / total);
    KG_ASSIGN_OR_RETURN(into.emplace_back(), program.Measure(device, ids));
    if (std::ranges::all_of(into.back().cases(),
                            [](const auto& c) { return c.samples_ns().empty(); }))
      break;
  }
  return absl::OkStatus();
}

absl::StatusOr<GateRun> Run(const CalibrateFlags& flags, const Invocation& invocation) {
  KG_ASSIGN_OR_RETURN(Sources sources, flags.sources.Open(invocation, flags.program));
  FilterCheck check(flags.paired.filter);
  GateRun run;
  for (const Program& program : sources.programs) {
    for (const Plan::DevicePlan& device : program.plan().devices()) {
      KG_RETURN_IF_ERROR(Measure(program, device, flags, run.head));
    }
  }
  for (auto& [device, measured] : GroupByDevice(run.head.empty() ? sources.results : run.head)) {
    check.Narrow(measured);
    run.report.MergeFrom(
        Calibrate(measured, flags.processes, flags.paired.GetRules(), flags.seed.value_or(1)));
  }
  KG_RETURN_IF_ERROR(check.status());
  run.report.set_title("what this machine can see");
  return run;
}

}  // namespace

void AddCalibrate(Command& parent, const Invocation& invocation) {
  auto flags = std::make_shared<CalibrateFlags>();
  Command command = parent.Subcommand(
      "calibrate", "Find a machine's false-alarm rate, and the slowdowns it can detect",
      kCalibrateExamples, [flags, &invocation] {
        absl::StatusOr<GateRun> run = Run(*flags, invocation);
        return run.ok() ? Publish(*std::move(run), "", flags->paired.outputs)
                        : PublishError(run.status(), flags->paired.outputs);
      });
  flags->sources.AddTo(command);
  flags->paired.AddTo(command);
  AddProgramFlags(command, flags->program);
  command.Count("--processes", 2, flags->processes,
                "A side, in the comparisons to model (12); twice as many are measured");
  command.Seed(flags->seed, "Chooses other random splits of the processes");
}

}  // namespace kernelgate::perf_gates
