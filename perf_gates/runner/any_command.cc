#include "kernelgate/perf_gates/runner/any_command.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/folder_lock.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"
#include "kernelgate/perf_gates/readers/file_limits.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

bool HasPlaceholder(const Words& command) {
  return std::ranges::any_of(command, [](const std::string& word) {
    return absl::StrContains(word, kResultsPlaceholder);
  });
}

absl::StatusOr<CommandRun> RunForOutput(const Words& command, const ProcessOptions& options,
                                        ReadOptions read) {
  KG_ASSIGN_OR_RETURN(ProcessResult process, RunProcess(command, options));
  if (absl::StripAsciiWhitespace(process.out).empty()) {
    const std::string why = "it printed nothing on standard output, and " + process.Describe();
    return CommandRun{std::move(process), absl::NotFoundError(why)};
  }
  read.errors = process.err;
  absl::StatusOr<Results> results = ReadResults(process.out, "its output", read);
  return CommandRun{std::move(process), std::move(results)};
}

// There must be no file at `path` yet. Messages call it `name`.
absl::StatusOr<CommandRun> RunForFile(const Words& command, ProcessOptions options,
                                      const std::string& path, const std::string& name,
                                      const ReadOptions& read) {
  options.out_is_log = true;
  KG_ASSIGN_OR_RETURN(ProcessResult process, RunProcess(command, options));
  if (!PathExists(path)) {
    return CommandRun{std::move(process), absl::NotFoundError("it did not write " + name)};
  }
  const absl::StatusOr<std::string> bytes = ReadFile(path, kMaxResultFileBytes);
  return CommandRun{std::move(process),
                    bytes.ok() ? ReadResults(*bytes, name, read) : bytes.status()};
}

// A file that is there already is set aside, so that it is neither read, appended to nor lost.
absl::StatusOr<CommandRun> RunForNamedFile(const Words& command, const ProcessOptions& process,
                                           const CommandOptions& options) {
  const std::string path = fs::path(options.directory) / options.results;
  const std::string aside = absl::StrCat(path, ".before-kernelgate-", getpid());
  std::error_code error;
  // Another gate would read this command's file, or remove the user's.
  KG_ASSIGN_OR_RETURN(
      const FolderLock lock,
      FolderLock::Take({fs::absolute(path, error).parent_path()}, /*create=*/false));
  const fs::file_status before = fs::symlink_status(path, error);
  if (fs::exists(before)) {
    if (!fs::is_regular_file(before)) {
      return absl::InvalidArgumentError(absl::StrCat("--results=", path, " is not a plain file"));
    }
    fs::rename(path, aside, error);
    if (error) return absl::UnknownError(absl::StrCat("cannot move ", path, ": ", error.message()));
  }
  const absl::Cleanup restore = [&] {
    fs::remove(path, error);
    if (fs::exists(before)) fs::rename(aside, path, error);
  };
  return RunForFile(command, process, path, options.results, options.read);
}

}  // namespace

std::string FailureOf(const CommandRun& run) {
  if (!run.process.ok()) return "the process " + run.process.Describe();
  return std::string(run.results.status().message());
}

ProcessOptions ProcessOf(const CommandOptions& options, absl::Duration timeout) {
  ProcessOptions process = {
      .directory = options.directory, .environment = options.environment, .timeout = timeout};
  std::error_code error;
  // Scripts trust it to name the folder that they run in.
  if (!options.directory.empty())
    process.environment["PWD"] = fs::absolute(options.directory, error);
  return process;
}

bool SaysWhereResultsAre(const Words& command, const CommandOptions& options) {
  return !options.results.empty() || !options.read.time_column.empty() ||
         options.tracer != nullptr || HasPlaceholder(command);
}

std::string OpOfCommand(const Words& command, const CommandOptions& options) {
  if (!options.op.empty()) return FileStem(options.op);
  const auto first = std::find_if(command.begin(), command.end() - 1, [](const std::string& word) {
    const bool sets_variable = word.find('=') < word.find('/');
    return word != "env" && !sets_variable;
  });
  const std::string program = fs::path(*first).filename();
  const auto script = std::find_if(first + 1, command.end(),
                                   [](const std::string& word) { return !word.starts_with('-'); });
  const bool interprets = program.starts_with("python") || program == "sh" || program == "bash";
  const bool has_script = interprets && script != command.end() && script[-1] != "-c";
  return FileStem(has_script ? fs::path(*script).stem().string() : program);
}

void FailMeasuredCases(const std::string& why, Results& results) {
  for (CaseResult& result : *results.mutable_cases()) {
    if (result.status() != CaseResult::OK) continue;
    result.set_status(CaseResult::ERROR);
    result.set_message(why);
  }
}

absl::StatusOr<CommandRun> RunAnyCommand(Words command, const CommandOptions& options,
                                         absl::Duration timeout) {
  ProcessOptions process = ProcessOf(options, timeout);
  std::shared_ptr<void> locks;
  if (options.lock_devices != nullptr) {
    KG_ASSIGN_OR_RETURN(locks, options.lock_devices(process));
  }
  if (HasPlaceholder(command)) {
    if (!options.results.empty() || options.tracer != nullptr) {
      return absl::InvalidArgumentError(
          absl::StrCat(kResultsPlaceholder, " cannot go with --results or --trace"));
    }
    KG_ASSIGN_OR_RETURN(const TemporaryDirectory folder, TemporaryDirectory::Create());
    std::error_code error;
    const std::string path = fs::absolute(folder.path() + "/results", error);
    for (std::string& word : command) absl::StrReplaceAll({{kResultsPlaceholder, path}}, &word);
    return RunForFile(command, process, path, kResultsPlaceholder, options.read);
  }
  if (options.tracer != nullptr) {
    process.out_is_log = true;
    return options.tracer(command, process, OpOfCommand(command, options));
  }
  return options.results.empty() || options.results == "-"
             ? RunForOutput(command, process, options.read)
             : RunForNamedFile(command, process, options);
}

}  // namespace kernelgate::perf_gates
