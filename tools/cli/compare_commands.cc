// `compare` and `ab`: a base against a head, from files or from fresh processes.

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/readers/read_results.h"
#include "kernelgate/perf_gates/runner/filter_check.h"
#include "kernelgate/perf_gates/runner/paired_flags.h"
#include "kernelgate/tools/cli/sources.h"
#include "kernelgate/tools/project/command_in_copy.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kCompareExamples[] = R"(Examples:
  kernelgate compare --base before/ --head after/
  kernelgate compare --base old.json --head new.json --tolerance 10% --markdown report.md

A folder holds one file per process. Folders of equal size pair up in name order.)";

constexpr char kAbExamples[] = R"(Examples:
  kernelgate ab --base old-bundle --head new-bundle --op gemm
  kernelgate ab old/my_benchmark new/my_benchmark --budget 5m -- --benchmark_min_time=0.05s
  kernelgate ab 'hipblaslt-bench -m 4096' './patched-bench -m 4096'
  kernelgate ab --trace old-checkout new-checkout -- python model.py
  kernelgate ab --sim gfx942 old/my_test new/my_test

Arguments after -- go to both programs. With two folders, they are the command to run in each.)";

struct CompareFlags {
  std::string base;
  std::string head;
  std::string thresholds;
  PairedFlags paired;
  ProgramOptions program;
  Schedule schedule;
  CommandFlags any_command;
};

// Thresholds that the user named may hold a tighter tolerance, so they must not go unused.
ThresholdsLoader NamedThresholds(const std::string& folder) {
  return [folder](const std::string& device,
                  const std::set<std::string>& ops) -> absl::StatusOr<DeviceThresholds> {
    if (!folder.empty() && device.empty()) {
      return absl::InvalidArgumentError(
          "the results name no device, so --thresholds cannot be applied: give --device=NAME");
    }
    KG_ASSIGN_OR_RETURN(DeviceThresholds thresholds, FolderLoader(folder)(device, ops));
    if (folder.empty() || thresholds.gated) return thresholds;
    return absl::NotFoundError(
        absl::StrCat(folder, " holds no thresholds for the device ", device));
  };
}

// Keeps no file longer than it takes to read.
absl::StatusOr<std::map<std::string, Measurements>> ReadSide(const std::string& path,
                                                             const CompareFlags& flags,
                                                             FilterCheck& check) {
  const std::string& wanted = flags.program.device;
  KG_ASSIGN_OR_RETURN(const Words files, ResultFilesAt(path));
  std::map<std::string, Measurements> devices;
  for (const std::string& file : files) {
    KG_ASSIGN_OR_RETURN(Results results, ReadResultsFile(file, flags.any_command.read));
    if (ClaimForDevice(wanted, results)) devices[DeviceName(results.environment())].Add(results);
  }
  if (devices.empty()) {
    return absl::NotFoundError(
        absl::StrCat("wrong device: no file of ", path, " is from ", wanted));
  }
  for (auto& [device, measurements] : devices) check.Narrow(measurements);
  return devices;
}

absl::StatusOr<GateRun> Compare(const CompareFlags& flags, const Invocation& invocation) {
  if (!invocation.after_dashes.empty())
    return absl::InvalidArgumentError("compare runs no program, so it takes nothing after --");
  FilterCheck check(flags.paired.filter);
  KG_ASSIGN_OR_RETURN(const auto base, ReadSide(flags.base, flags, check));
  KG_ASSIGN_OR_RETURN(const auto head, ReadSide(flags.head, flags, check));
  KG_RETURN_IF_ERROR(check.status());
  std::map<std::string, DeviceThresholds> thresholds;
  for (const auto& [device, measurements] : head) {
    KG_ASSIGN_OR_RETURN(thresholds[device], NamedThresholds(flags.thresholds)(device, {}));
  }
  GateRun run;
  run.report = JudgePairedDevices(base, head, thresholds, flags.paired.GetRules());
  return run;
}

absl::StatusOr<Program> OpenSide(const std::string& side, const std::string& other_side,
                                 const Words& arguments, ProgramOptions options) {
  if (IsDirectory(side) && !IsBundle(side)) {
    if (!arguments.empty() && !arguments[0].starts_with('-')) {
      return OpenInCopy(arguments, IsDirectory(other_side) ? other_side : side, side, options,
                        Watch::kBothWays);
    }
    return absl::InvalidArgumentError(
        side +
        " is not a bundle: it has no file BUNDLE; to run a command in it, give that after --");
  }
  if (PathExists(side) || !absl::StrContains(absl::StripAsciiWhitespace(side), ' '))
    return Program::Open(Concatenate({{side}, arguments}), options);
  // A shell command cannot be given flags to try, so it is run as it is. It fails if any part of
  // it does, as in `./bench | tee log`.
  const Words command = {"bash", "-eo", "pipefail", "-c",
                         arguments.empty() ? side : absl::StrCat(side, " ", ShellJoin(arguments))};
  options.command.op = OpOfCommand(absl::StrSplit(side, ' ', absl::SkipEmpty()), options.command);
  if (!SaysWhereResultsAre(command, options.command)) options.command.results = "-";
  return Program::Open(command, options);
}

absl::StatusOr<GateRun> Ab(const CompareFlags& flags, const Invocation& invocation) {
  RemoveOldReports(flags.paired.outputs);
  KG_ASSIGN_OR_RETURN(ProgramOptions options, flags.any_command.AppliedTo(flags.program));
  CatchInterrupts();
  KG_ASSIGN_OR_RETURN(Program head,
                      OpenSide(flags.head, flags.base, invocation.after_dashes, options));
  // The ids of a trace start with its op.
  if (head.runs_every_case()) options.command.op = *head.foreign_ops().begin();
  KG_ASSIGN_OR_RETURN(Program base,
                      OpenSide(flags.base, flags.head, invocation.after_dashes, options));
  Program::AlignDevices(base, head);
  const bool from_bundle = flags.thresholds.empty() && IsBundle(flags.base);
  return RunGate({.head = &head,
                  .base = &base,
                  .thresholds = from_bundle ? FolderLoader(flags.base + "/thresholds")
                                            : NamedThresholds(flags.thresholds),
                  .filter = flags.paired.filter,
                  .rules = flags.paired.GetRules(),
                  .schedule = flags.schedule});
}

using Comparison = absl::StatusOr<GateRun> (*)(const CompareFlags&, const Invocation&);

int Run(const std::string& name, Comparison gate, const CompareFlags& flags,
        const Invocation& invocation) {
  absl::StatusOr<GateRun> run = flags.thresholds.empty() || IsDirectory(flags.thresholds)
                                    ? gate(flags, invocation)
                                    : absl::NotFoundError(flags.thresholds + ": no such folder");
  if (!run.ok()) return PublishError(run.status(), flags.paired.outputs);
  run->report.set_title(absl::StrCat(flags.head, " against ", flags.base));
  const Words& extra = invocation.after_dashes;
  AddCommands(
      {.paired = Concatenate(
           {invocation.kernelgate,
            {name, "--base=" + flags.base, "--head=" + flags.head},
            flags.thresholds.empty() ? Words() : Words{"--thresholds=" + flags.thresholds},
            flags.program.device.empty() ? Words() : Words{"--device=" + flags.program.device},
            flags.any_command.ToRepeat(),
            flags.paired.ToRepeat()}),
       .paired_end = extra.empty() ? Words() : Concatenate({{"--"}, extra})},
      run->full_only, run->report);
  return Publish(*std::move(run), "", flags.paired.outputs);
}

Command Add(Command& parent, const char* name, const char* description, const char* examples,
            Comparison gate, const std::shared_ptr<CompareFlags>& flags,
            const Invocation& invocation) {
  Command command = parent.Subcommand(name, description, examples, [=, &invocation] {
    return Run(name, gate, *flags, invocation);
  });
  const std::string kind = gate == Ab
                               ? "a bundle, a program, a quoted command, or a folder to run one in"
                               : "a result file, or a folder of them";
  command.RequiredText("base,--base", "PATH", flags->base, "Before: " + kind);
  command.RequiredText("head,--head", "PATH", flags->head, "After: " + kind);
  flags->paired.AddTo(command);
  command.Text("--thresholds", "DIR", flags->thresholds,
               "Take tolerances, waivers, quarantines and noise from these files");
  command.Switch("--allow-removed", flags->paired.rules.allow_removed,
                 "Pass a case that only the base has");
  return command;
}

}  // namespace

void AddCompare(Command& parent, const Invocation& invocation) {
  auto flags = std::make_shared<CompareFlags>();
  Command command = Add(parent, "compare", "Compare two sets of result files", kCompareExamples,
                        Compare, flags, invocation);
  AddDeviceFlag(command, flags->program.device,
                "Only the files from this device; also names the device of files that name none");
  AddColumnFlags(command, flags->any_command.read);
}

void AddAb(Command& parent, const Invocation& invocation) {
  auto flags = std::make_shared<CompareFlags>();
  Command command = Add(parent, "ab", "Run two programs in turn, and compare them", kAbExamples, Ab,
                        flags, invocation);
  AddProgramFlags(command, flags->program);
  AddTierFlag(command, flags->program.tier);
  AddSuiteFlag(command, flags->program.suites);
  AddScheduleFlags(command, flags->schedule);
  flags->any_command.AddTo(command);
}

}  // namespace kernelgate::perf_gates
