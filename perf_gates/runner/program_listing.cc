// How a Program finds what kind it is, and which cases it has.

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/perf_gates/readers/kernel_trace.h"
#include "kernelgate/perf_gates/readers/read_results.h"
#include "kernelgate/perf_gates/runner/program.h"
#include "kernelgate/perf_gates/verdict/measurements.h"

namespace kernelgate::perf_gates {
namespace {

absl::Status CannotList(const Words& command, const ProcessResult& run) {
  return absl::FailedPreconditionError(
      absl::StrCat(ShellJoin(command), " could not list its cases: it ", run.Describe()));
}

}  // namespace

absl::Status Program::ListCases(const std::string& device) {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory folder, TemporaryDirectory::Create());
  const std::string path = folder.path() + "/plan.json";
  ProcessOptions process = ProcessOf(options_, timeout_);
  process.out_is_log = true;
  // This stops a Google Benchmark binary that ignores unknown flags from running everything.
  process.environment["BENCHMARK_LIST_TESTS"] = "true";
  process.environment[kSharedFolderVariable] = scratch_->path();
  KG_ASSIGN_OR_RETURN(const ProcessResult run, RunProcess(With({"--plan=" + path}), process));
  // Many commands exit with 2 on a flag that they do not know.
  const bool we_refused = run.exit_code == kExitCouldNotJudge &&
                          !absl::StrContains(run.err, "--plan") &&
                          (!may_be_any_command_ || absl::StartsWith(run.err, "kernelgate:"));
  if (!PathExists(path) && !we_refused && !run.timed_out) return ListForeignCases(run, device);
  if (!run.ok()) return CannotList(command_, run);
  KG_ASSIGN_OR_RETURN(const Plan plan, ReadPlan(path));
  plan_.set_origin(plan.origin());
  std::vector<std::string> keys;
  for (const Plan::DevicePlan& candidate : plan.devices()) {
    keys.push_back(candidate.environment().device().key());
    if (device.empty() || MatchesPattern(device, keys.back())) *plan_.add_devices() = candidate;
  }
  if (!plan_.devices().empty()) return absl::OkStatus();
  if (keys.empty()) return absl::FailedPreconditionError(ShellJoin(command_) + " found no device");
  return WrongDevice(device, absl::StrJoin(keys, ", "));
}

absl::Status Program::ListForeignCases(const ProcessResult& first_try, const std::string& device) {
  const ProcessOptions process = ProcessOf(options_, timeout_);
  ProcessResult list, banner;
  // A command that ignores flags which it does not know has just printed its results.
  if (!may_be_any_command_ || !ReadResults(first_try.out, "").ok()) {
    KG_ASSIGN_OR_RETURN(list, RunProcess(With({"--benchmark_list_tests=true"}), process));
  }
  // A program may print a banner too. That is what remains when a filter matches nothing.
  if (list.ok()) {
    KG_ASSIGN_OR_RETURN(
        banner,
        RunProcess(With({"--benchmark_list_tests=true", "--benchmark_filter=^$"}), process));
  }
  const std::set<std::string> lines = absl::StrSplit(list.out, '\n', absl::SkipWhitespace());
  std::set<std::string> not_names = absl::StrSplit(banner.out, '\n', absl::SkipWhitespace());
  const bool is_sure = list.ok() && lines != not_names && std::ranges::includes(lines, not_names);
  if (!is_sure && may_be_any_command_) {
    KG_ASSIGN_OR_RETURN(CommandRun run, RunAnyCommand(command_, options_, timeout_));
    const bool listed = list.ok() && !lines.empty() && list.out != run.process.out;
    if (run.results.ok() || !listed) return PlanFromRun(std::move(run), device);
    doubt_ = FailureOf(run);
  }
  if (!list.ok()) return CannotList(command_, list);
  if (lines == not_names) not_names.clear();  // it ignores the filter
  PlanBenchmarks(lines, not_names, device);
  if (!plan_.devices(0).ops(0).case_ids().empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(ShellJoin(command_) + " lists no benchmark");
}

absl::Status Program::PlanFromRun(CommandRun run, const std::string& device) {
  kind_ = Kind::kAnyCommand;
  plan_.set_origin(COMMAND);
  options_.op = OpOfCommand(command_, options_);
  if (!run.results.ok() || run.results->cases().empty()) {
    const bool reads_output = run.process.ok() && !SaysWhereResultsAre(command_, options_);
    return absl::FailedPreconditionError(absl::StrCat(
        ShellJoin(command_),
        " gave no results: ", FailureOf(run).empty() ? "it lists no case" : FailureOf(run),
        reads_output ? "\nIf it writes a file, name that with --results, or give it the argument "
                       "{results}; to time its kernels, give --trace"
                     : ""));
  }
  const std::string found = DeviceName(run.results->environment());
  if (!found.empty() && !device.empty() && !MatchesPattern(device, found)) {
    return WrongDevice(device, found);
  }
  Plan::DevicePlan& plan = *plan_.add_devices();
  *plan.mutable_environment() = run.results->environment();
  plan.mutable_environment()->mutable_device()->set_key(found.empty() ? device : found);
  RenameTrace(options_.op, *run.results);
  Plan::OpPlan& op = *plan.add_ops();
  op.set_name(options_.op);
  for (const CaseResult& result : run.results->cases()) {
    if (!result.peer()) op.add_case_ids(result.id());
    is_traced_ |= result.trace_part() != NOT_TRACED;
  }
  if (std::ranges::all_of(run.results->cases(), &CaseResult::has_counts)) exact_run_ = run;
  return absl::OkStatus();
}

absl::Status Program::WidenToFullTier(const std::string& device) {
  const Plan presubmit = std::exchange(plan_, Plan());
  command_.emplace_back("--tier=full");
  KG_RETURN_IF_ERROR(ListCases(device));
  for (const Plan::DevicePlan& each : plan_.devices()) full_only_.merge(PlannedCases(each));
  for (const Plan::DevicePlan& each : presubmit.devices()) {
    for (const std::string& id : PlannedCases(each)) full_only_.erase(id);
  }
  return absl::OkStatus();
}

absl::Status Program::ListSuite(const std::string& suite, const std::string& device) {
  Program lister;
  lister.command_ = With({"--suite=" + suite});
  lister.options_ = options_;
  lister.timeout_ = timeout_;
  lister.scratch_ = scratch_;
  if (kind_ == Kind::kOurs) KG_RETURN_IF_ERROR(lister.ListCases(device));
  suites_[suite] = lister.plan_;
  return absl::OkStatus();
}

void Program::PlanBenchmarks(const std::set<std::string>& lines,
                             const std::set<std::string>& banner, const std::string& device) {
  kind_ = Kind::kGoogleBenchmark;
  // A build rule's own gate takes no other command.
  plan_.set_origin(may_be_any_command_ ? COMMAND : PROJECT);
  Plan::DevicePlan& device_plan = *plan_.add_devices();
  DeviceIdentity& identity = *device_plan.mutable_environment()->mutable_device();
  identity.set_key(device);
  Plan::OpPlan& op = *device_plan.add_ops();
  op.set_name(FileStem(options_.op.empty() ? std::filesystem::path(command_[0]).filename().string()
                                           : options_.op));
  for (const std::string& line : lines) {
    // The wrapper that a build rule puts around a benchmark says what it is in its banner.
    if (line.starts_with(kOpBanner)) {
      plan_.set_origin(PROJECT);
      op.set_name(FileStem(std::string(absl::StripPrefix(line, kOpBanner))));
    } else if (line.starts_with(kDeviceBanner)) {
      if (device.empty()) identity.set_key(std::string(absl::StripPrefix(line, kDeviceBanner)));
    } else if (line.starts_with(kLabelBanner)) {
      op.set_label(std::string(absl::StripPrefix(line, kLabelBanner)));
    } else if (!banner.contains(line)) {
      op.add_case_ids(line);
    }
  }
}

}  // namespace kernelgate::perf_gates
