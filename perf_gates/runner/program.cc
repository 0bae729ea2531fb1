#include "kernelgate/perf_gates/runner/program.h"

#include <algorithm>
#include <filesystem>
#include <map>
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
#include "kernelgate/perf_gates/verdict/measurements.h"
#include "kernelgate/perf_gates/verdict/shard.h"

namespace kernelgate::perf_gates {
namespace {

constexpr absl::Duration kDefaultTimeout = absl::Minutes(10);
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

const Plan::DevicePlan* FindDevice(const Plan& plan, const std::string& key) {
  for (const Plan::DevicePlan& device : plan.devices()) {
    if (device.environment().device().key() == key) return &device;
  }
  return nullptr;
}

absl::Status WrongDevice(const std::string& wanted, const std::string& found) {
  return absl::FailedPreconditionError(
      absl::StrCat("wrong device: ", wanted, " was asked for, but this machine has ", found));
}

absl::Status CannotList(const Words& command, const ProcessResult& run) {
  return absl::FailedPreconditionError(
      absl::StrCat(ShellJoin(command), " could not list its cases: it ", run.Describe()));
}

// Empty if nothing went wrong.
std::string FailureOf(const CommandRun& run) {
  if (!run.process.ok()) return "the process " + run.process.Describe();
  return std::string(run.results.status().message());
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
  const std::string path = std::filesystem::path(options.command.directory) / command[0];
  const bool is_bare_name = !absl::StrContains(command[0], '/');
  if (IsBundle(path)) {
    command[0] = path;
    return OpenBundle(std::move(command), options);
  }
  // `python bench.py` is a command even beside a folder that is called python.
  if (IsDirectory(path) && !(is_bare_name && command.size() > 1)) {
    return absl::InvalidArgumentError(command[0] + " is not a bundle: it has no file BUNDLE");
  }
  if (is_bare_name && PathExists(path) && !IsDirectory(path)) command[0] = "./" + command[0];
  return OpenOne(std::move(command), options);
}

absl::StatusOr<Program> Program::OpenOne(Words command, const ProgramOptions& options) {
  Program program;
  program.command_ = std::move(command);
  program.options_ = options.command;
  program.may_be_any_command_ = options.may_be_any_command;
  KG_ASSIGN_OR_RETURN(TemporaryDirectory scratch, TemporaryDirectory::Create());
  program.scratch_ = std::make_shared<TemporaryDirectory>(std::move(scratch));
  program.timeout_ = options.timeout.value_or(kDefaultTimeout);
  if (SaysWhereResultsAre(program.command_, options.command)) {
    KG_ASSIGN_OR_RETURN(CommandRun run,
                        RunAnyCommand(program.command_, program.options_, program.timeout_));
    KG_RETURN_IF_ERROR(program.PlanFromRun(std::move(run), options.device));
  } else {
    KG_RETURN_IF_ERROR(program.ListCases(options.device));
  }
  const bool ours = program.kind_ == Kind::kOurs;
  if (options.tier == "full" && ours) KG_RETURN_IF_ERROR(program.WidenToFullTier(options.device));
  for (const std::string& suite : options.suites) {
    KG_RETURN_IF_ERROR(program.ListSuite(suite, options.device));
  }
  if (ours && !options.timeout) program.timeout_ = absl::InfiniteDuration();
  if (!ours) program.foreign_ops_ = PlannedOps(program.plan_.devices(0));
  return program;
}

absl::StatusOr<Program> Program::OpenBundle(Words command, const ProgramOptions& options) {
  const std::string bundle = command[0];
  if (SaysWhereResultsAre(command, options.command)) {
    return absl::InvalidArgumentError(
        bundle +
        " is a bundle, which gives its own results: it takes no --trace, --results or columns");
  }
  Words benchmarks = ListDirectory(absl::StrCat(bundle, "/", kBenchmarksFolder)).value_or(Words());
  std::erase_if(benchmarks, IsDirectory);
  command[0] += "/bin/profiler";
  command.insert(command.begin() + 1, "perf");
  Program program;
  if (benchmarks.empty() || PathExists(command[0])) {
    ProgramOptions own = options;
    own.command = {};
    own.may_be_any_command = false;
    KG_ASSIGN_OR_RETURN(program, OpenOne(std::move(command), own));
  }
  for (const std::string& path : benchmarks) {
    KG_ASSIGN_OR_RETURN(Program benchmark,
                        OpenOne({path}, {.timeout = options.timeout, .may_be_any_command = false}));
    KG_RETURN_IF_ERROR(program.AddBenchmark(std::move(benchmark)));
  }
  if (!program.command_.empty()) return program;
  for (const std::string& suite : options.suites) program.suites_[suite] = Plan();
  const auto is_wanted = [&](const Plan::DevicePlan& device) {
    return options.device.empty() ||
           MatchesPattern(options.device, DeviceName(device.environment()));
  };
  if (std::ranges::any_of(program.plan_.devices(), is_wanted)) return program;
  return absl::FailedPreconditionError(
      absl::StrCat("wrong device: no benchmark of ", bundle, " is for ", options.device));
}

absl::Status Program::AddBenchmark(Program benchmark) {
  const Plan::DevicePlan& own = benchmark.plan_.devices(0);
  auto& devices = *plan_.mutable_devices();
  const auto shared = std::ranges::find_if(devices, [&](const Plan::DevicePlan& device) {
    return DeviceName(device.environment()) == DeviceName(own.environment());
  });
  if (shared == devices.end()) {
    *devices.Add() = own;
  } else {
    const std::set<std::string> taken = PlannedCases(*shared);
    for (const std::string& id : PlannedCases(own)) {
      if (!taken.contains(id)) continue;
      return absl::AlreadyExistsError(
          absl::StrCat("the case ", id, " of ", own.ops(0).name(), " is also in another op on ",
                       DeviceName(own.environment()), ": give one of them another name"));
    }
    shared->mutable_ops()->MergeFrom(own.ops());
  }
  foreign_ops_.merge(PlannedOps(own));
  benchmarks_.push_back(std::move(benchmark));
  return absl::OkStatus();
}

void Program::AlignDevices(Program& a, Program& b) {
  for (const auto& [from, to] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const Plan::DevicePlan& device : from->plan_.devices()) {
      const bool only_benchmarks = !from->benchmarks_.empty() &&
                                   std::ranges::includes(from->foreign_ops_, PlannedOps(device));
      if ((only_benchmarks || to->command_.empty()) &&
          FindDevice(to->plan_, DeviceName(device.environment())) == nullptr) {
        *to->plan_.add_devices()->mutable_environment() = device.environment();
      }
    }
  }
}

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
  is_bare_benchmark_ = may_be_any_command_;
  Plan::DevicePlan& device_plan = *plan_.add_devices();
  DeviceIdentity& identity = *device_plan.mutable_environment()->mutable_device();
  identity.set_key(device);
  Plan::OpPlan& op = *device_plan.add_ops();
  op.set_name(FileStem(options_.op.empty() ? std::filesystem::path(command_[0]).filename().string()
                                           : options_.op));
  for (const std::string& line : lines) {
    // The wrapper that a build rule puts around a benchmark says what it is in its banner.
    if (line.starts_with(kOpBanner)) {
      is_bare_benchmark_ = false;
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

std::string Program::Identity() const {
  std::vector<std::string> words = command_;
  const std::string& program = (command_.empty() ? benchmarks_[0].command_ : command_)[0];
  if (const std::string bundle = BundleOf(program); !bundle.empty()) {
    Words files;
    for (const char* folder : {"lib", kBenchmarksFolder}) {
      std::error_code error;
      for (std::filesystem::recursive_directory_iterator entry(bundle + "/" + folder, error), end;
           !error && entry != end; entry.increment(error)) {
        files.push_back(entry->path());
      }
    }
    std::ranges::sort(files);
    words.insert(words.end(), files.begin(), files.end());
  }
  // Paths differ between hosts, and so may a flag that chooses the GPU.
  std::string identity;
  for (const std::string& word : words) {
    std::error_code error;
    const std::string path = std::filesystem::path(options_.directory) / word;
    if (word != options_.results && std::filesystem::is_regular_file(path, error)) {
      identity += Digest(ReadFile(path).value_or(""));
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
  results.set_of_command(true);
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
  ProcessOptions process = ProcessOf(options_, timeout_);
  process.out_is_log = true;
  process.environment[kSharedFolderVariable] = scratch_->path();
  KG_ASSIGN_OR_RETURN(const ProcessResult run, RunProcess(With(flags), process));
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
  if (is_bare_benchmark_) results->set_of_command(true);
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
