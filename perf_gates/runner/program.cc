#include "kernelgate/perf_gates/runner/program.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/perf_gates/verdict/shard.h"

namespace kernelgate::perf_gates {
namespace {

constexpr absl::Duration kDefaultTimeout = absl::Minutes(10);

}  // namespace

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

absl::StatusOr<ProcessResult> Program::Run(const Words& flags) const {
  ProcessOptions process = ProcessOf(options_, timeout_);
  process.out_is_log = true;
  process.environment[kSharedFolderVariable] = scratch_->path();
  return RunProcess(With(flags), process);
}

std::vector<std::string> Program::With(const std::vector<std::string>& flags) const {
  std::vector<std::string> command = command_;
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

}  // namespace kernelgate::perf_gates
