#include "kernelgate/tools/profiling/sweep_command.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/common/text.h"
#include "kernelgate/testing/timing/environment.h"
#include "kernelgate/tools/profiling/printing.h"
#include "kernelgate/tools/profiling/suite.h"
#include "kernelgate/tools/profiling/sweep/outputs.h"

namespace kernelgate::profiler {
namespace {

namespace fs = std::filesystem;
using sweep::Output;

constexpr char kSweepFooter[] =
    R"(A file is one of rocBLAS's, or has a grid of parameters for each op:

  ops:
    gemm: {dtype: [f16, bf16], layout: rc, m=n=k: 512..8192..512}

Examples:
  profiler sweep shapes.yaml --list
  profiler sweep shapes.yaml --out=results --tag=before
  profiler sweep rocBLAS/scripts/performance/multiplot -l blas1 -f axpy -f dot)";

struct SweepFlags : SuiteFlags {
  std::vector<std::string> files;
  std::vector<std::string> include_folders;
  std::vector<std::string> levels;
  std::vector<std::string> functions;
  std::string cache;
  std::string variant;
  bool list = false;
  bool overwrite = false;
};

void Warn(const std::string& message) {
  std::fprintf(stderr, "kernelgate: warning: %s\n", message.c_str());
}

absl::StatusOr<sweep::Sweep> ReadChosen(const SweepFlags& flags) {
  sweep::SweepOptions options = {.variant = flags.variant};
  if (!flags.cache.empty()) options.cache = flags.cache == "hot" ? Cache::kHot : Cache::kCold;
  for (const std::string& folder : flags.include_folders) {
    options.include_folders.push_back(UsersPath(folder));
  }
  std::vector<std::string> files;
  for (const std::string& file : flags.files) files.push_back(UsersPath(file));
  KG_ASSIGN_OR_RETURN(sweep::Sweep read,
                      sweep::ReadSweep(files, testing::RegisteredOps(), options));
  if (!flags.worker) std::ranges::for_each(read.warnings, Warn);
  if (read.problems.empty()) return absl::NotFoundError("these files give no problem");
  KG_RETURN_IF_ERROR(sweep::Select(flags.levels, flags.functions, flags.globs, read.problems));
  return read;
}

std::string CsvPath(const SuiteOp& op) { return fs::path(op.path).replace_extension(".csv"); }

// Other sweeps may share the folder, so each result file has a record of its own.
std::string SettingsPath(const SuiteOp& op) {
  return fs::path(op.path).replace_filename("." + op.name + ".sweep");
}

std::string SettingsOf(const SweepFlags& flags, const Environment& environment, const SuiteOp& op) {
  return absl::StrCat(RunSettings(flags, environment), " variant=", flags.variant, " hot_cases=",
                      std::ranges::count(op.cases, Cache::kHot, &testing::Case::cache));
}

absl::Status CheckNothingIsLost(const SweepFlags& flags, const Environment& environment,
                                const SuiteOp& op) {
  const bool has_json = PathExists(op.path);
  if (!has_json && !PathExists(CsvPath(op))) return absl::OkStatus();
  const absl::StatusOr<std::string> earlier = ReadFile(SettingsPath(op));
  const bool begun = has_json && earlier.ok();
  if (!begun || !flags.resume) {
    return absl::AlreadyExistsError(absl::StrCat(
        has_json ? op.path : CsvPath(op), " exists; give another --tag or --out, or --overwrite",
        begun ? "; --resume goes on with that run" : ""));
  }
  const std::string settings = SettingsOf(flags, environment, op);
  if (*earlier == settings) return ReadOpResults(op).status();
  return absl::FailedPreconditionError(absl::StrCat(
      op.path, " is of a run with other settings\n  there: ", *earlier, "\n  here:  ", settings));
}

// Writes nothing unless it may write everything.
absl::Status PrepareFiles(const SweepFlags& flags, const Environment& environment,
                          const std::vector<SuiteOp>& ops) {
  for (const SuiteOp& op : ops) {
    if (!flags.overwrite) KG_RETURN_IF_ERROR(CheckNothingIsLost(flags, environment, op));
  }
  for (const SuiteOp& op : ops) {
    for (const std::string& path : {CsvPath(op), op.path}) {
      std::error_code error;
      if (flags.overwrite && PathExists(path) && !fs::remove(path, error)) {
        return absl::PermissionDeniedError(absl::StrCat(path, ": ", error.message()));
      }
    }
    KG_RETURN_IF_ERROR(WriteFileAtomically(SettingsPath(op), SettingsOf(flags, environment, op)));
    KG_RETURN_IF_ERROR(PrepareFile(op, environment));
  }
  return absl::OkStatus();
}

// So that the summary says where each case without figures was asked for.
void NamePlaces(const Output& output, Results& results) {
  int next = 0;
  for (const Output::Line& line : output.lines) {
    if (line.number != next) continue;
    CaseResult& result = *results.mutable_cases(next++);
    result.set_id(absl::StrCat(line.problem->place.Name(), ": ", result.id()));
  }
}

absl::StatusOr<int> Measure(const testing::CommandLine& line, SweepFlags flags,
                            const std::vector<Output>& outputs) {
  KG_ASSIGN_OR_RETURN(const auto devices, testing::ChooseDevices(flags.device));
  const runtime::DeviceInfo& device = devices.front();
  if (flags.tag.empty()) flags.tag = device.key;
  const auto folder = [&](const std::string& level) {
    return (fs::path(flags.out) / level / flags.tag).string();
  };
  std::vector<SuiteOp> ops;
  for (const Output& output : outputs) {
    ops.push_back({output.function,
                   absl::StrCat(UsersPath(folder(output.level)), "/", output.function, ".json"),
                   output.cases});
  }
  if (flags.worker) {
    KG_RETURN_IF_ERROR(Work(flags, device, ops));
    return kExitPass;
  }

  if (const auto other = sweep::OtherArchitecture(flags.tag, device.architecture)) {
    Warn(absl::StrCat("the tag names ", *other, ", but the device is ", device.key));
  }
  CatchInterrupts();
  KG_RETURN_IF_ERROR(PrepareFiles(flags, testing::DescribeEnvironment(device, flags.tag), ops));
  KG_ASSIGN_OR_RETURN(Supervised run, Supervise(line, ops));
  absl::Status written;
  for (size_t i = 0; i < ops.size(); ++i) {
    const bool rocblas = outputs[i].lines.front().problem->row.has_value();
    written.Update(WriteFileAtomically(CsvPath(ops[i]),
                                       rocblas ? sweep::BenchCsv(outputs[i], run.results[i], device)
                                               : ResultsToCsv(run.results[i])));
    NamePlaces(outputs[i], run.results[i]);
  }
  const bool one_level =
      std::ranges::count(outputs, outputs.front().level, &Output::level) == std::ssize(outputs);
  flags.out = folder(one_level ? outputs.front().level : "*");
  const int code = Summarize(flags, run);
  if (written.ok()) return code;
  // A wrong result keeps its exit code, whatever else failed.
  const int error_code = testing::ReportError(written);
  return code == 0 ? error_code : code;
}

absl::StatusOr<int> Run(const testing::CommandLine& line, const SweepFlags& flags) {
  if (flags.files.empty()) return absl::InvalidArgumentError("give a sweep's file; see --help");
  if (flags.overwrite && flags.resume) {
    return absl::InvalidArgumentError("give --overwrite or --resume, not both");
  }
  if (!flags.tag.empty() && !sweep::IsFolderName(flags.tag)) {
    return absl::InvalidArgumentError(absl::StrCat("--tag ", sweep::kFolderNameRule));
  }
  KG_ASSIGN_OR_RETURN(const sweep::Sweep read, ReadChosen(flags));
  KG_ASSIGN_OR_RETURN(const std::vector<Output> outputs, sweep::PlanOutputs(read.problems));
  if (!flags.worker)
    std::ranges::for_each(sweep::MissingFunctions(read.problems, flags.variant), Warn);
  if (flags.list) {
    for (const sweep::SweepProblem& problem : read.problems) {
      std::printf("%s %s\n", problem.level.c_str(), Printable(problem.test_case.id).c_str());
    }
    return kExitPass;
  }
  if (outputs.empty()) return absl::NotFoundError("no problem can run; see `profiler list`");
  return Measure(line, flags, outputs);
}

}  // namespace

int SweepMain(const testing::CommandLine& line) {
  SweepFlags flags;
  Command command(
      "profiler sweep",
      "Verifies and times the problems of YAML files, into LEVEL/TAG/FUNCTION.json and .csv.",
      kSweepFooter);
  command.List("file", "FILE", flags.files, "Sweep files, or folders of them");
  command.Switch("--list", flags.list, "Print a line for each problem, and run none");
  command.List("-l,--level", "NAME", flags.levels, "Only this level; may be repeated");
  command.List("-f,--function", "NAME", flags.functions, "Only this function; may be repeated");
  command.List("-I,--include-dir", "DIR", flags.include_folders, "Look here too for includes");
  command.Text("--out", "DIR", flags.out, "The folder that holds the levels (the current one)");
  command.Switch("--overwrite", flags.overwrite, "Replace results that are there");
  command.Switch("--resume", flags.resume, "Measure only what the results there lack");
  command.OneOf("--cache", {"cold", "hot"}, flags.cache, "In place of what the files say");
  command.Text("--variant", "NAME", flags.variant, "Run every problem with this variant or peer");
  flags.AddTo(command);
  command.Switch("--worker", flags.worker, "Internal: be the process that measures");
  if (const std::optional<int> code = command.Parse(line.arguments)) return *code;
  const absl::StatusOr<int> code = Run(line, flags);
  return code.ok() ? *code : testing::ReportError(code.status());
}

}  // namespace kernelgate::profiler
