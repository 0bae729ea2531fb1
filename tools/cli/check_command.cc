#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/runner/check.h"
#include "kernelgate/perf_gates/runner/filter_check.h"
#include "kernelgate/tools/cli/sources.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kCheckExamples[] = R"(Examples:
  kernelgate check bundle --op=gemm
  kernelgate check results/ --thresholds=perf_gates/thresholds
  kernelgate check --device=ci-runner --thresholds=thresholds -- ./my_benchmark
  kernelgate check --device=ci-runner -- pytest --benchmark-json={results}
  kernelgate check --trace -- python model.py)";

constexpr size_t kLongestList = 200;

struct CheckFlags {
  CheckOptions check;
  SourceFlags sources;
};

std::set<std::string> OpsIn(const Measurements& head) {
  std::set<std::string> ops;
  for (const auto& [id, c] : head.cases) ops.insert(c.op);
  return ops;
}

// Loads the thresholds of these ops, or else of all that the results should hold.
absl::StatusOr<DeviceThresholds> ThresholdsFor(const std::string& device, const Measurements& head,
                                               const std::set<std::string>& ops,
                                               const CheckOptions& options) {
  KG_ASSIGN_OR_RETURN(DeviceThresholds thresholds, LoadThresholds(options.thresholds, device, ops));
  std::set<Origin> origins;
  for (const auto& [id, c] : head.cases) origins.insert(c.origin);
  // One file of another tool may hold several ops, and then any command's may be lost from it.
  if (origins.size() == 1 && !origins.contains(COMMAND))
    DropOtherGates(*origins.begin(), OpsIn(head), options.filter, thresholds);
  return thresholds;
}

// A file cannot say whether an op that it lacks was lost, or is another program's.
absl::Status NoteAbsentOps(const std::string& device, const Measurements& head,
                           const CheckOptions& options, Report& report) {
  if (options.whole_suite || !options.filter.ops.empty() || !options.filter.patterns.empty()) {
    return absl::OkStatus();
  }
  KG_ASSIGN_OR_RETURN(const DeviceThresholds all, ThresholdsFor(device, head, {}, options));
  const std::set<std::string> present = OpsIn(head);
  Words absent;
  for (const auto& [op, file] : all.by_op) {
    if (!present.contains(op)) absent.push_back(op);
  }
  if (absent.empty()) return absl::OkStatus();
  report.add_notes(absl::StrCat(
      "not judged, as the results lack them: ", Shorten(absl::StrJoin(absent, ", "), kLongestList),
      "; --whole-suite fails on these"));
  return absl::OkStatus();
}

absl::StatusOr<GateRun> CheckResults(std::vector<Results> results, const CheckOptions& options) {
  if (options.shard.IsSet()) {
    return absl::InvalidArgumentError("--shard splits measuring, so it needs a program, not files");
  }
  GateRun run;
  FilterCheck check(options.filter);
  for (auto& [device, head] : GroupByDevice(results)) {
    if (device.empty()) {
      return absl::InvalidArgumentError("the results do not name their device: give --device=NAME");
    }
    const std::set<std::string> ops = options.whole_suite ? std::set<std::string>() : OpsIn(head);
    KG_ASSIGN_OR_RETURN(const DeviceThresholds thresholds,
                        ThresholdsFor(device, head, ops, options));
    KG_RETURN_IF_ERROR(NoteAbsentOps(device, head, options, run.report));
    check.See(thresholds);
    check.Narrow(head);
    run.report.MergeFrom(
        JudgeStored(head, Policy(thresholds), options.filter, options.rules).report);
  }
  KG_RETURN_IF_ERROR(check.status());
  run.head = std::move(results);
  return run;
}

absl::StatusOr<GateRun> Run(CheckFlags& flags, const Invocation& invocation) {
  CheckOptions& options = flags.check;
  if (!options.thresholds.empty() && !IsDirectory(options.thresholds)) {
    return absl::NotFoundError(options.thresholds + ": no such folder");
  }
  KG_ASSIGN_OR_RETURN(options.thresholds,
                      FindThresholds(options.thresholds, invocation, flags.sources.names));
  // The folder that an earlier gate left may be this one's source.
  const auto is_report = [](const std::string& name) { return PathExists(name + "/report.json"); };
  if (std::ranges::none_of(flags.sources.names, is_report)) RemoveOldReports(options.outputs);
  KG_ASSIGN_OR_RETURN(Sources sources, flags.sources.Open(invocation, options.program));
  if (sources.programs.empty()) return CheckResults(std::move(sources.results), options);
  if (sources.programs.size() == 1) return Check(sources.programs[0], options);
  return absl::InvalidArgumentError(
      "check takes one program; a bundle or //perf_gates:ci gates several ops as one suite");
}

}  // namespace

void AddCheck(Command& parent, const Invocation& invocation) {
  auto flags = std::make_shared<CheckFlags>();
  Command command = parent.Subcommand(
      "check", "Gate a program or result files against stored thresholds", kCheckExamples,
      [flags, &invocation] {
        absl::StatusOr<GateRun> run = Run(*flags, invocation);
        return PublishCheck(std::move(run),
                            {.kernelgate = invocation.kernelgate,
                             .thresholds = {"--thresholds=" + flags->check.thresholds},
                             .source = flags->sources.AsArguments(invocation)},
                            flags->check);
      });
  flags->sources.AddTo(command);
  AddCheckFlags(command, flags->check);
}

}  // namespace kernelgate::perf_gates
