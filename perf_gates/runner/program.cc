#include "kernelgate/perf_gates/runner/program.h"

#include <filesystem>
#include <map>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/perf_gates/readers/read_results.h"
#include "kernelgate/perf_gates/verdict/shard.h"

namespace kernelgate::perf_gates {
namespace {

constexpr absl::Duration kDefaultTimeout = absl::Minutes(10);
// Google Benchmark's std::regex overflows its stack on a much longer filter.
constexpr size_t kLongestFilter = 8000;
constexpr std::string_view kOpBanner = "kernelgate op: ";
constexpr std::string_view kDeviceBanner = "kernelgate device: ";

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

bool IsBundle(const std::string& path) { return PathExists(path + "/BUNDLE"); }

std::string BundleOf(const std::string& program) {
  std::error_code error;
  const std::filesystem::path path = std::filesystem::canonical(
      absl::StrContains(program, '/') ? program : "/proc/self/exe", error);
  const std::string folder = path.parent_path().parent_path();
  return !error && IsBundle(folder) ? folder : "";
}

absl::StatusOr<Program> Program::Open(std::vector<std::string> command,
                                      const ProgramOptions& options) {
  if (IsBundle(command[0])) {
    command[0] += "/bin/profiler";
    command.insert(command.begin() + 1, "perf");
  } else if (IsDirectory(command[0])) {
    return absl::InvalidArgumentError(command[0] + " is not a bundle: it has no file BUNDLE");
  } else if (!absl::StrContains(command[0], '/') && PathExists(command[0])) {
    command[0] = "./" + command[0];
  }
  Program program;
  program.command_ = std::move(command);
  KG_ASSIGN_OR_RETURN(TemporaryDirectory scratch, TemporaryDirectory::Create());
  program.scratch_ = std::make_shared<TemporaryDirectory>(std::move(scratch));
  program.timeout_ = options.timeout.value_or(kDefaultTimeout);
  KG_RETURN_IF_ERROR(program.ListCases(options.device));
  if (options.tier == "full" && !program.google_benchmark_) {
    KG_RETURN_IF_ERROR(program.WidenToFullTier(options.device));
  }
  for (const std::string& suite : options.suites) {
    KG_RETURN_IF_ERROR(program.ListSuite(suite, options.device));
  }
  if (!program.google_benchmark_ && !options.timeout) program.timeout_ = absl::InfiniteDuration();
  return program;
}

absl::Status Program::ListCases(const std::string& device) {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory folder, TemporaryDirectory::Create());
  const std::string path = folder.path() + "/plan.json";
  // The variable stops a Google Benchmark binary that ignores unknown flags from running
  // everything.
  KG_ASSIGN_OR_RETURN(
      ProcessResult run,
      RunProcess(With({"--plan=" + path}), {.environment = {{"BENCHMARK_LIST_TESTS", "true"}},
                                            .timeout = timeout_,
                                            .out_is_log = true}));
  const bool ours = PathExists(path) ||
                    (run.exit_code == kExitCouldNotJudge && !absl::StrContains(run.err, "--plan"));
  if (!ours && !run.timed_out) {
    KG_ASSIGN_OR_RETURN(run,
                        RunProcess(With({"--benchmark_list_tests=true"}), {.timeout = timeout_}));
    if (run.ok()) return ListBenchmarks(run.out, device);
  }
  if (!run.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat(ShellJoin(command_), " could not list its cases: it ", run.Describe()));
  }
  KG_ASSIGN_OR_RETURN(const Plan plan, ReadPlan(path));
  std::vector<std::string> keys;
  for (const Plan::DevicePlan& candidate : plan.devices()) {
    keys.push_back(candidate.environment().device().key());
    if (device.empty() || MatchesPattern(device, keys.back())) *plan_.add_devices() = candidate;
  }
  if (!plan_.devices().empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      keys.empty() ? ShellJoin(command_) + " found no device"
                   : absl::StrCat("wrong device: ", device, " was asked for, but this machine has ",
                                  absl::StrJoin(keys, ", ")));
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
  lister.timeout_ = timeout_;
  if (!google_benchmark_) KG_RETURN_IF_ERROR(lister.ListCases(device));
  suites_[suite] = lister.plan_;
  return absl::OkStatus();
}

absl::Status Program::ListBenchmarks(const std::string& names, const std::string& device) {
  google_benchmark_ = true;
  Plan::DevicePlan& device_plan = *plan_.add_devices();
  DeviceIdentity& identity = *device_plan.mutable_environment()->mutable_device();
  identity.set_key(device);
  Plan::OpPlan& op = *device_plan.add_ops();
  op.set_name(FileStem(std::filesystem::path(command_[0]).filename().string()));
  const std::set<std::string> lines = absl::StrSplit(names, '\n', absl::SkipWhitespace());

  // A program may print a banner too. That is what remains when a filter matches nothing.
  KG_ASSIGN_OR_RETURN(const ProcessResult banner,
                      RunProcess(With({"--benchmark_list_tests=true", "--benchmark_filter=^$"}),
                                 {.timeout = timeout_}));
  const std::set<std::string> not_names = absl::StrSplit(banner.out, '\n');
  const bool filter_ignored = banner.out == names;
  for (const std::string& line : lines) {
    // The wrapper that a build rule puts around a benchmark says what it is in such a banner.
    if (line.starts_with(kOpBanner)) {
      op.set_name(FileStem(line.substr(kOpBanner.size())));
    } else if (line.starts_with(kDeviceBanner)) {
      if (device.empty()) identity.set_key(line.substr(kDeviceBanner.size()));
    } else if (filter_ignored || !not_names.contains(line)) {
      op.add_case_ids(line);
    }
  }
  if (!op.case_ids().empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(ShellJoin(command_) + " lists no benchmark");
}

std::string Program::Identity() const {
  std::vector<std::string> words = command_;
  if (const std::string bundle = BundleOf(command_[0]); !bundle.empty()) {
    for (std::string& library :
         ListDirectory(bundle + "/lib").value_or(std::vector<std::string>())) {
      words.push_back(std::move(library));
    }
  }
  // Paths differ between hosts, and so may a flag that chooses the GPU.
  std::string identity;
  for (const std::string& word : words) {
    std::error_code error;
    if (std::filesystem::is_regular_file(word, error)) {
      identity += Digest(ReadFile(word).value_or(""));
    } else if (word.starts_with("--benchmark_")) {
      identity += word;
    }
  }
  return identity;
}

std::vector<std::string> Program::With(const std::vector<std::string>& flags) const {
  std::vector<std::string> command = command_;
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

absl::StatusOr<std::vector<std::string>> Program::MeasuringFlags(const Plan::DevicePlan& device,
                                                                 const std::set<std::string>& ids,
                                                                 const std::string& output) const {
  if (google_benchmark_) {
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
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory folder, TemporaryDirectory::Create());
  const std::string output = folder.path() + "/results.json";
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> flags, MeasuringFlags(device, ids, output));
  KG_ASSIGN_OR_RETURN(
      const ProcessResult run,
      RunProcess(With(flags), {.environment = {{kSharedFolderVariable, scratch_->path()}},
                               .timeout = timeout_,
                               .out_is_log = true}));
  std::string failure = run.ok() ? "" : "the process " + run.Describe();
  absl::StatusOr<Results> results = ReadResults(ReadFile(output).value_or(""), "its output");
  if (!results.ok()) {
    if (failure.empty()) failure = std::string(results.status().message());
    results = Results();
    *results->mutable_environment() = device.environment();
  }

  const std::string& key = device.environment().device().key();
  DeviceIdentity& identity = *results->mutable_environment()->mutable_device();
  if (google_benchmark_ && !key.empty()) identity.set_key(key);
  if (!key.empty() && identity.key() != key) {
    return absl::FailedPreconditionError(absl::StrCat(
        "wrong device: ", ShellJoin(command_), " ran on '", identity.key(), "', not on ", key));
  }
  Reconcile(device, ids, failure, *results);
  return results;
}

std::set<std::string> PlannedOps(const Plan::DevicePlan& device) {
  std::set<std::string> ops;
  for (const Plan::OpPlan& op : device.ops()) ops.insert(FileStem(op.name()));
  return ops;
}

std::set<std::string> PlannedCases(const Plan::DevicePlan& device, const CaseFilter& filter) {
  std::set<std::string> ids;
  for (const Plan::OpPlan& op : device.ops()) {
    for (const std::string& id : op.case_ids()) {
      if (filter.Matches(op.name(), id)) ids.insert(id);
    }
  }
  return ids;
}

}  // namespace kernelgate::perf_gates
