// How a Program runs one process, and holds its results to the cases that were asked for.

#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

// Google Benchmark's std::regex overflows its stack on a much longer filter.
constexpr size_t kLongestFilter = 8000;

std::string ExactRegex(const std::set<std::string>& names) {
  const auto escape = [](std::string* out, const std::string& name) {
    for (const char c : name) {
      // An extended POSIX expression may not escape a closing bracket, and need not.
      if (absl::StrContains(R"(\^$.|?*+()[{)", c)) *out += '\\';
      *out += c;
    }
  };
  return absl::StrCat("^(", absl::StrJoin(names, "|", escape), ")$");
}

// Leaves exactly the cases that were asked for. `failure` says how the process went wrong, if it
// did.
void Reconcile(const Plan::DevicePlan& device, const std::set<std::string>& ids,
               const std::string& failure, Results& results) {
  std::multimap<std::string, CaseResult> reported;
  bool explained = false;
  for (CaseResult& result : *results.mutable_cases()) {
    explained |= result.status() != CaseResult::OK && result.status() != CaseResult::UNSUPPORTED;
    reported.emplace(result.id(), result);
  }
  results.clear_cases();
  for (const Plan::OpPlan& op : device.ops()) {
    for (const std::string& id : op.case_ids()) {
      if (!ids.contains(id)) continue;
      if (!reported.contains(id)) {
        explained = true;
        reported.emplace(id, CaseResult());
      }
      for (auto [entry, end] = reported.equal_range(id); entry != end; ++entry) {
        CaseResult& result = *results.add_cases() = entry->second;
        result.set_id(id);
        result.set_op(op.name());
      }
    }
  }
  for (CaseResult& result : *results.mutable_cases()) {
    if (result.status() == CaseResult::NOT_RUN) {
      result.set_message(failure.empty() ? "the process did not report it" : failure);
    } else if (!failure.empty() && !explained) {
      result.set_status(CaseResult::ERROR);
      result.set_message(failure);
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<std::string>> Program::MeasuringFlags(const Plan::DevicePlan& device,
                                                                 const std::set<std::string>& ids,
                                                                 const std::string& output) const {
  if (kind_ == Kind::kGoogleBenchmark) {
    std::vector<std::string> flags = {"--benchmark_out=" + output, "--benchmark_out_format=json"};
    if (const std::string regex = ExactRegex(ids);
        regex.size() < kLongestFilter && ids != PlannedCases(device)) {
      flags.push_back("--benchmark_filter=" + regex);
    }
    return flags;
  }
  const std::string cases_file = output + ".cases";
  KG_RETURN_IF_ERROR(WriteFileAtomically(cases_file, absl::StrJoin(ids, "\n") + "\n"));
  return std::vector<std::string>{"--measure=" + output,
                                  "--device=" + device.environment().device().key(),
                                  "--cases_file=" + cases_file};
}

absl::StatusOr<Results> Program::Measure(const Plan::DevicePlan& device,
                                         const std::set<std::string>& ids) const {
  if (kind_ == Kind::kAnyCommand) return MeasureAnyCommand(ids);
  std::set<std::string> own_ids = ids;
  std::vector<Results> parts;
  for (const Program& benchmark : benchmarks_) {
    const Plan::DevicePlan* plan = FindDevice(benchmark.plan_, DeviceName(device.environment()));
    if (plan == nullptr) continue;
    std::set<std::string> wanted = PlannedCases(*plan);
    std::erase_if(wanted, [&](const std::string& id) { return own_ids.erase(id) == 0; });
    if (wanted.empty()) continue;
    KG_ASSIGN_OR_RETURN(parts.emplace_back(), benchmark.Measure(*plan, wanted));
  }
  if (!own_ids.empty() || parts.empty()) {
    KG_ASSIGN_OR_RETURN(parts.emplace_back(), MeasureOwnCases(device, own_ids));
  }
  Results results = std::move(parts.back());
  parts.pop_back();
  for (Results& part : parts) {
    // Beside the profiler's cases, these would seem to have been measured with verification off.
    for (CaseResult& result : *part.mutable_cases()) result.mutable_verification();
    results.mutable_cases()->MergeFrom(part.cases());
  }
  return results;
}

absl::StatusOr<Results> Program::MeasureAnyCommand(const std::set<std::string>& ids) const {
  KG_ASSIGN_OR_RETURN(CommandRun run, exact_run_ ? absl::StatusOr<CommandRun>(*exact_run_)
                                                 : RunAnyCommand(command_, options_, timeout_));
  const Plan::DevicePlan& device = plan_.devices(0);
  const std::set<std::string> planned = PlannedCases(device);
  std::string failure = FailureOf(run);
  Results results = std::move(run.results).value_or(Results());
  const std::string found = DeviceName(results.environment());
  if (!found.empty() && found != DeviceName(device.environment())) {
    return WrongDevice(DeviceName(device.environment()), found);
  }
  *results.mutable_environment()->mutable_device() = device.environment().device();
  results.set_kernelgate_results_version(kResultsVersion);
  results.set_origin(COMMAND);
  RenameTrace(options_.op, results);
  for (const CaseResult& result : results.cases()) {
    if (is_traced_ || result.peer() || planned.contains(result.id()) || !failure.empty()) continue;
    failure = absl::StrCat("only some processes report ", result.id(),
                           result.message().empty() ? "" : ": ", result.message());
  }
  if (!failure.empty()) FailMeasuredCases(failure, results);
  if (!is_traced_ || !failure.empty())
    Reconcile(device, is_traced_ ? planned : ids, failure, results);
  return results;
}

absl::StatusOr<Results> Program::MeasureOwnCases(const Plan::DevicePlan& device,
                                                 const std::set<std::string>& ids) const {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory folder, TemporaryDirectory::Create());
  const std::string output = folder.path() + "/results.json";
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> flags, MeasuringFlags(device, ids, output));
  KG_ASSIGN_OR_RETURN(const ProcessResult run, Run(flags));
  std::string failure = run.ok() ? "" : "the process " + run.Describe();
  absl::StatusOr<Results> results = ReadResults(ReadFile(output).value_or(""), "its output");
  if (!results.ok()) {
    if (failure.empty()) failure = std::string(results.status().message());
    if (!doubt_.empty())
      absl::StrAppend(&failure, "; and with no flag of Google Benchmark, ", doubt_);
    results = Results();
    *results->mutable_environment() = device.environment();
  }

  const std::string& key = device.environment().device().key();
  DeviceIdentity& identity = *results->mutable_environment()->mutable_device();
  if (kind_ == Kind::kGoogleBenchmark && !key.empty()) identity.set_key(key);
  if (!key.empty() && identity.key() != key) {
    return absl::FailedPreconditionError(absl::StrCat(
        "wrong device: ", ShellJoin(command_), " ran on '", identity.key(), "', not on ", key));
  }
  if (plan_.origin() == COMMAND) results->set_origin(COMMAND);
  Reconcile(device, ids, failure, *results);
  return results;
}

}  // namespace kernelgate::perf_gates
