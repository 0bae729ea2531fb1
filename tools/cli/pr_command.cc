#include <cstdio>
#include <filesystem>
#include <memory>

#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/tools/cli/command_flags.h"
#include "kernelgate/tools/project/command_in_copy.h"
#include "kernelgate/tools/project/toolkit.h"
#include "kernelgate/tools/pull_request/job.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

constexpr char kPrExamples[] = R"(Examples:
  kernelgate pr --base origin/main
  kernelgate pr --base origin/main --backend emu --out results
  kernelgate pr --base origin/main --cmake-flag=-DMY_OPTION=ON

To gate any command, here and in a copy of the merge base:
  kernelgate pr --base origin/main --build make -- build/bench --size 4096
  kernelgate pr --base origin/main --trace -- python model.py

To build on one machine and measure on another:
  kernelgate pr --base origin/main --backend cuda --build-only job
  job/head/bin/kernelgate pr --measure job
  kernelgate pr --base origin/main --build make --build-only job -- build/bench
  job/head/bin/kernelgate pr --measure job -- build/bench)";

struct PrFlags {
  BuildFlags build_flags;
  BuildOptions build;
  MeasureOptions measure;
  std::string build_only;
  std::string measure_only;
  std::string build_command;
  CommandFlags any_command;
};

absl::Status PrepareCommand(PrFlags& flags, const Words& command) {
  if (command.empty()) {
    if (flags.any_command.ToRepeat().empty() && flags.build_command.empty())
      return absl::OkStatus();
    return absl::InvalidArgumentError("give the command to measure after --");
  }
  if (command[0].starts_with('-')) {
    return absl::InvalidArgumentError(
        "a command follows --; give a build's flags with --bazel-flag or --cmake-flag");
  }
  if (!flags.build_flags.ForKernelgate().empty()) {
    return absl::InvalidArgumentError(
        "a command is built by --build, so it takes no flags for Bazel or CMake");
  }
  // On a machine that only measures, the current folder may hold the command's data.
  if (flags.measure_only.empty() || IsInCheckout()) KG_RETURN_IF_ERROR(CheckRunsInAnyCopy(command));
  if (!flags.measure_only.empty()) KG_RETURN_IF_ERROR(CheckStaysOutOf(flags.measure_only, command));
  MeasureOptions& measure = flags.measure;
  // The machine that only builds may have no GPU to trace.
  if (flags.build_only.empty()) {
    KG_ASSIGN_OR_RETURN(measure.program, flags.any_command.AppliedTo(measure.program));
  }
  measure.command = command;
  measure.command_flags = flags.any_command.ToRepeat();
  if (!flags.build_command.empty()) measure.reproduce.push_back("--build=" + flags.build_command);
  return absl::OkStatus();
}

absl::Status Prepare(PrFlags& flags, const Invocation& invocation) {
  BuildOptions& build = flags.build;
  std::string& out = flags.measure.paired.outputs.folder;
  Words& reproduce = flags.measure.reproduce;
  reproduce = Concatenate({invocation.kernelgate, {"pr"}, flags.measure.paired.ToRepeat()});
  if (flags.measure.approve_thresholds) reproduce.emplace_back("--approve-thresholds");
  if (const std::string& device = flags.measure.program.device; !device.empty())
    reproduce.push_back("--device=" + device);
  flags.measure.all = build.all;
  KG_RETURN_IF_ERROR(PrepareCommand(flags, invocation.after_dashes));
  if (!flags.measure_only.empty()) {
    if (!build.base.empty() || !flags.build_only.empty() || !flags.build_command.empty()) {
      return absl::InvalidArgumentError(
          "--measure takes a job that is built, so no --base or --build-only, and no --build");
    }
    flags.measure.job_is_kept = true;
    reproduce.push_back("--measure=" + flags.measure_only);
    if (out.empty() && IsDirectory(flags.measure_only)) out = flags.measure_only + "/out";
    return absl::OkStatus();
  }
  if (build.base.empty())
    return absl::InvalidArgumentError("--base is required, such as --base origin/main");
  if (flags.measure.command.empty()) {
    KG_ASSIGN_OR_RETURN(build.checkout, Checkout::Find(invocation.workspace, flags.build_flags));
    if (out.empty()) out = build.checkout.cache + "/out";
  }
  build.kernelgate = invocation.kernelgate;
  build.portable = !flags.build_only.empty();
  build.ops = flags.measure.paired.filter.ops;
  build.thresholds = (fs::path(build.thresholds) / "").lexically_normal().parent_path();
  if (fs::path(build.thresholds).is_absolute() || build.thresholds.starts_with("..")) {
    return absl::InvalidArgumentError("--thresholds must be a path from the project's root");
  }
  reproduce = Concatenate({reproduce, {"--base=" + build.base}, flags.build_flags.ForKernelgate()});
  if (build.all || !build.ops.empty()) reproduce.emplace_back("--all");
  if (!build.thresholds.empty()) reproduce.push_back("--thresholds=" + build.thresholds);
  return absl::OkStatus();
}

// A script that asks git for its root must not find a working tree around the job.
void HideOuterCheckout(const JobFolder& folder) {
  std::error_code error;
  setenv("GIT_CEILING_DIRECTORIES",
         fs::weakly_canonical(fs::absolute(folder.path, error), error).c_str(), 1);
}

absl::Status Build(const PrFlags& flags, const JobFolder& folder) {
  if (flags.measure.command.empty()) return BuildJob(flags.build, folder);
  return BuildCommandJob(flags.build, flags.build_command, folder);
}

absl::StatusOr<int> BuildOnly(const PrFlags& flags) {
  std::error_code error;
  const JobFolder folder = {fs::absolute(flags.build_only, error)};
  if (PathExists(folder.path) && !fs::is_empty(folder.path, error)) {
    return absl::AlreadyExistsError(flags.build_only + " exists; remove it, or name another");
  }
  BuildForOtherHosts();
  HideOuterCheckout(folder);
  const MeasureOptions& measure = flags.measure;
  if (const absl::Status status = Build(flags, folder); !status.ok()) {
    fs::remove_all(folder.path, error);
    return status;
  }
  Words next = {"--measure=" + flags.build_only};
  // Otherwise a later job would carry this one, as files that are new.
  KG_RETURN_IF_ERROR(WriteFileAtomically(folder.path + "/.gitignore", "*\n"));
  next = Concatenate({next, measure.paired.ToRepeat()});
  if (!measure.program.device.empty()) next.push_back("--device=" + measure.program.device);
  if (!measure.command.empty())
    next = Concatenate({next, measure.command_flags, {"--"}, measure.command});
  std::printf("Copy the job to the machine that measures, then: kernelgate pr %s\n",
              ShellJoin(next).c_str());
  return kExitPass;
}

absl::StatusOr<int> Run(PrFlags& flags, const Invocation& invocation) {
  KG_RETURN_IF_ERROR(Prepare(flags, invocation));
  CatchInterrupts();
  if (!flags.build_only.empty()) return BuildOnly(flags);
  RemoveOldReports(flags.measure.paired.outputs);
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory scratch, TemporaryDirectory::Create());
  const JobFolder folder = {flags.measure_only.empty() ? scratch.path() : flags.measure_only};
  HideOuterCheckout(folder);
  if (flags.measure_only.empty()) KG_RETURN_IF_ERROR(Build(flags, folder));
  KG_ASSIGN_OR_RETURN(JobOutcome outcome, MeasureJob(flags.measure, folder));
  return Publish(std::move(outcome.run), outcome.patch, flags.measure.paired.outputs);
}

}  // namespace

void AddPullRequest(Command& parent, const Invocation& invocation) {
  auto flags = std::make_shared<PrFlags>();
  Command command = parent.Subcommand(
      "pr", "Test and gate what a change affects, against its merge base", kPrExamples,
      [flags, &invocation] {
        const absl::StatusOr<int> code = Run(*flags, invocation);
        return code.ok() ? *code : PublishError(code.status(), flags->measure.paired.outputs);
      });
  BuildOptions& build = flags->build;
  command.Text("--base", "REF", build.base, "The branch that the change will be merged into");
  flags->build_flags.AddTo(command);
  flags->build_flags.AddTargetsTo(command);
  command.Switch("--all", build.all, "Test and time every op, even one whose code is unchanged");
  command.Switch("--approve-thresholds", flags->measure.approve_thresholds,
                 "Judge the change by its own thresholds and checks; for after a review");
  command.Switch("--stored-only", build.stored_only, "Do not build or measure the merge base");
  command.Text("--build-only", "DIR", flags->build_only, "Build into this new folder, and stop");
  command.Text("--measure", "DIR", flags->measure_only, "Test and gate what --build-only made");
  command.Text("--thresholds", "DIR", build.thresholds,
               "From the project's root (perf_gates/thresholds, or else thresholds)");
  command.Text("--build", "COMMAND", flags->build_command,
               "A shell command that builds the command after --, on each side");
  flags->any_command.AddTo(command);
  flags->measure.paired.AddTo(command);
  AddRequireThresholdsFlag(command, flags->measure.paired.rules);
  AddProgramFlags(command, flags->measure.program);
  AddTierFlag(command, flags->measure.program.tier);
  AddSuiteFlag(command, flags->measure.program.suites);
  AddScheduleFlags(command, flags->measure.schedule);
}

}  // namespace kernelgate::perf_gates
