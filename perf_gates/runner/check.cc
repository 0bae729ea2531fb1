#include "kernelgate/perf_gates/runner/check.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/duration_flag.h"
#include "kernelgate/common/exit_codes.h"

namespace kernelgate::perf_gates {
namespace {

// A baseline's own error does not shrink, so more processes would add little.
constexpr int kMaxProcesses = 15;

std::string Title(const Report& report) {
  std::set<std::string> ops;
  for (const CaseReport& row : report.cases()) ops.insert(row.op());
  if (report.has_shard()) return "the suite against stored thresholds";
  return (ops.size() == 1 ? *ops.begin() : absl::StrCat(ops.size(), " ops")) +
         " against stored thresholds";
}

std::string CopiedFrom(const std::string& bundle) {
  constexpr std::string_view kKey = "thresholds: ";
  std::ifstream file(bundle + "/BUNDLE");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(kKey)) return line.substr(kKey.size());
  }
  return kDefaultThresholdsFolder;
}

}  // namespace

std::string RepositoryPath(const std::string& folder) {
  namespace fs = std::filesystem;
  const fs::path path = IsBundle(folder + "/..") ? CopiedFrom(folder + "/..") : folder;
  std::error_code error;
  const fs::path relative = path.is_relative() ? path.lexically_normal()
                                               : path.lexically_relative(fs::current_path(error));
  return relative.string().starts_with("..") ? kDefaultThresholdsFolder : relative.string();
}

void AddFilterFlags(Command& command, CaseFilter& filter) {
  AddOpFlag(command, filter.ops);
  AddCaseFlag(command, filter.patterns);
}

void AddProgramFlags(Command& command, ProgramOptions& options) {
  AddDeviceFlag(
      command, options.device,
      "The device to use, such as sm_90-h100; any other is an error. Also names the device "
      "of a program or file that names none");
  AddDurationFlag(command, "--timeout", options.timeout, "The limit for one measuring process");
}

void AddOutputFlags(Command& command, Outputs& outputs) {
  command.Text("--out", "DIR", outputs.folder,
               "Leave the report, the results and any patch for the thresholds here");
  command.Text("--markdown", "FILE", outputs.markdown, "Write the report as Markdown");
  command.Text("--junit", "FILE", outputs.junit, "Write the report as JUnit XML");
  command.Text("--json", "FILE", outputs.json, "Write the report as JSON; '-' is standard output");
  command.Text("--csv", "FILE", outputs.csv, "Write the report as CSV");
  command.Text("--html", "FILE", outputs.html, "Write the report as one HTML page, with plots");
}

void AddRequireThresholdsFlag(Command& command, Rules& rules) {
  const char* variable = std::getenv("KERNELGATE_REQUIRE_THRESHOLDS");
  const std::string value = variable == nullptr ? "" : variable;
  rules.require_thresholds = !value.empty() && value != "0";
  command.Switch(
      "--require-thresholds", rules.require_thresholds,
      "Fail on a device that has no thresholds (or set KERNELGATE_REQUIRE_THRESHOLDS=1)");
}

void AddStrictFlag(Command& command, Rules& rules) {
  command.Switch("--strict", rules.strict, "Fail if a case is too noisy to judge");
}

void AddShardFlags(Command& command, Shard& shard) {
  AddShardFlag(command, shard.number, shard.count,
               "Gate only this part of the cases, for `kernelgate merge` to join");
  command.Text("--shard-group", "NAME", shard.group,
               "Which suite and machine type this is, where several make one verdict");
  command.Count("--shard-total", 1, shard.total, "How many shards all the groups have");
}

void AddCheckFlags(Command& command, CheckOptions& options) {
  command.Text("--thresholds", "DIR", options.thresholds, "The folder of <device>/<op>.textproto");
  AddFilterFlags(command, options.filter);
  AddProgramFlags(command, options.program);
  AddTierFlag(command, options.program.tier);
  AddSuiteFlag(command, options.program.suites);
  AddRequireThresholdsFlag(command, options.rules);
  AddStrictFlag(command, options.rules);
  command.Switch("--whole-suite", options.whole_suite,
                 "Every op is here, so fail on the thresholds of any other");
  AddShardFlags(command, options.shard);
  AddOutputFlags(command, options.outputs);
}

absl::StatusOr<GateRun> Check(const Program& program, const CheckOptions& options) {
  return RunGate({.head = &program,
                  .stored = true,
                  .thresholds = FolderLoader(options.thresholds),
                  .filter = options.filter,
                  .whole_suite = options.whole_suite,
                  .rules = options.rules,
                  .schedule = {.max_processes = kMaxProcesses, .shard = options.shard}});
}

int PublishCheck(absl::StatusOr<GateRun> run, Advice advice, const CheckOptions& options) {
  if (!run.ok()) return PublishError(run.status(), options.outputs);
  run->may_be_empty |= options.is_bazel_test || UnderCTest();
  run->report.set_title(Title(run->report));
  advice.benchmarks = run->benchmarks;
  advice.from_here = !options.is_bazel_test;
  AddCommands(advice, run->full_only, run->report);
  const std::string patch =
      SuggestPatch(FolderLoader(options.thresholds), RepositoryPath(options.thresholds),
                   options.rules.today, *run);
  return Publish(*std::move(run), patch, options.outputs);
}

}  // namespace kernelgate::perf_gates
