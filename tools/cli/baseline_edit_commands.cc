#include <cmath>
#include <cstdio>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/folder_lock.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/baseline/update.h"
#include "kernelgate/perf_gates/runner/check.h"
#include "kernelgate/perf_gates/runner/filter_check.h"
#include "kernelgate/tools/cli/edit_thresholds.h"
#include "kernelgate/tools/cli/sources.h"

namespace kernelgate::perf_gates {
namespace {

struct CaseEditFlags {
  EditFlags edit;
  std::string device = "*";
  CaseFilter filter;
  std::string old_id;
  std::string new_id;
  std::string reason;
  std::string expires;
  std::optional<double> up_to;
};

using Devices = std::vector<DeviceThresholds>;
using Edit = absl::Status (*)(const CaseEditFlags&, Devices&);

// Calls `visit` with the device and the entry of each chosen case, and names the case.
template <typename Visit>
absl::Status ForEachChosen(const CaseFilter& filter, const char* action, Devices& devices,
                           Visit visit) {
  if (filter.ops.empty() && filter.patterns.empty()) {
    return absl::InvalidArgumentError("choose the cases with --case or --op");
  }
  FilterCheck check(filter);
  for (const DeviceThresholds& device : devices) check.See(device);
  KG_RETURN_IF_ERROR(check.status());
  for (DeviceThresholds& device : devices) {
    for (auto& [op, file] : device.by_op) {
      for (CaseThreshold& entry : *file.thresholds.mutable_cases()) {
        if (!filter.Matches(op, entry.id())) continue;
        std::printf("%s %s  %s\n", action, device.device.c_str(), Printable(entry.id()).c_str());
        visit(device, entry);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Prune(const CaseEditFlags& flags, Devices& devices) {
  std::map<DeviceThresholds*, std::set<std::string>> gone;
  KG_RETURN_IF_ERROR(ForEachChosen(flags.filter, "pruned", devices, [&](auto& device, auto& entry) {
    gone[&device].insert(entry.id());
  }));
  for (const auto& [device, ids] : gone) RemoveCases(ids, *device);
  return absl::OkStatus();
}

absl::Status Rename(const CaseEditFlags& flags, Devices& devices) {
  bool found = false;
  for (DeviceThresholds& device : devices) {
    const Policy policy(device);
    const CasePolicy old = policy.For(flags.old_id);
    if (!old.HasEntry()) continue;
    if (policy.For(flags.new_id).HasEntry()) {
      return absl::AlreadyExistsError(
          absl::StrCat(flags.new_id, " has a baseline on ", device.device));
    }
    found = true;
    // An id that starts with its op's name moves to the file of its new op.
    const std::string op = flags.old_id.starts_with(old.op + "/")
                               ? FileStem(flags.new_id.substr(0, flags.new_id.find('/')))
                               : old.op;
    Thresholds& file = device.by_op[op].thresholds;
    if (file.version() == 0) {
      file = *old.file;
      file.clear_cases();
    }
    CaseThreshold& entry = *file.add_cases() = *old.entry;
    entry.set_id(flags.new_id);
    entry.set_renamed_from(flags.old_id);
    RemoveCases({flags.old_id}, device);
  }
  return found ? absl::OkStatus() : absl::NotFoundError(flags.old_id + " has no baseline");
}

absl::Status CheckReasonAndExpiry(const CaseEditFlags& flags) {
  const std::optional<absl::CivilDay> day = ParseDay(flags.expires);
  if (!day || *day < Today()) {
    return absl::InvalidArgumentError("--expires=" + flags.expires +
                                      " is not a YYYY-MM-DD from today on");
  }
  if (absl::StripAsciiWhitespace(flags.reason).empty())
    return absl::InvalidArgumentError("--reason is empty");
  return absl::OkStatus();
}

absl::Status Waive(const CaseEditFlags& flags, Devices& devices) {
  KG_RETURN_IF_ERROR(CheckReasonAndExpiry(flags));
  Waiver waiver;
  waiver.set_reason(flags.reason);
  waiver.set_expires(flags.expires);
  if (flags.up_to) waiver.set_up_to_percent(std::round(*flags.up_to * 1e8) / 1e6);
  return ForEachChosen(flags.filter, "waived", devices,
                       [&](auto&, auto& entry) { *entry.mutable_waiver() = waiver; });
}

// A case that is too noisy for a baseline has no entry yet. It gets one if it is named in full.
void AddEntries(const CaseFilter& filter, DeviceThresholds& device) {
  for (const std::string& id : filter.patterns) {
    if (id.find_first_of("*?[\\") != std::string::npos || Policy(device).For(id).HasEntry())
      continue;
    const std::string op =
        filter.ops.size() == 1 ? *filter.ops.begin() : FileStem(id.substr(0, id.find('/')));
    Thresholds& file = device.by_op[op].thresholds;
    if (file.version() == 0) file = NewThresholds(/*timed=*/true);
    file.add_cases()->set_id(id);
  }
}

absl::Status PutInQuarantine(const CaseEditFlags& flags, Devices& devices) {
  KG_RETURN_IF_ERROR(CheckReasonAndExpiry(flags));
  if (devices.front().device == flags.device) AddEntries(flags.filter, devices.front());
  return ForEachChosen(flags.filter, "quarantined", devices, [&](auto&, auto& entry) {
    entry.mutable_quarantine()->set_reason(flags.reason);
    entry.mutable_quarantine()->set_expires(flags.expires);
  });
}

absl::Status Run(Edit edit, CaseEditFlags& flags, const Invocation& invocation) {
  KG_ASSIGN_OR_RETURN(flags.edit.thresholds, FindThresholds(flags.edit.thresholds, invocation));
  CatchInterrupts();
  KG_ASSIGN_OR_RETURN(const FolderLock lock,
                      FolderLock::Take({flags.edit.thresholds}, /*create=*/false));
  KG_ASSIGN_OR_RETURN(Devices devices, LoadAllThresholds(flags.edit.thresholds));
  std::erase_if(devices,
                [&](const auto& each) { return !MatchesPattern(flags.device, each.device); });
  if (devices.empty()) {
    return absl::NotFoundError(
        absl::StrCat(flags.edit.thresholds, " has no device that matches ", flags.device));
  }
  KG_RETURN_IF_ERROR(edit(flags, devices));
  return SaveThresholds(devices, flags.edit);
}

}  // namespace

void AddBaselineEdits(Command& baseline, const Invocation& invocation) {
  auto flags = std::make_shared<CaseEditFlags>();
  const auto add = [&](const char* name, const char* description, const char* example, Edit edit) {
    Command command = baseline.Subcommand(
        name, description, absl::StrCat("Example:\n  kernelgate baseline ", name, " ", example),
        [edit, flags, &invocation] {
          const absl::Status status = Run(edit, *flags, invocation);
          return status.ok() ? kExitPass : PublishError(status);
        });
    flags->edit.AddTo(command);
    command.Text("--device", "GLOB", flags->device, "Only these devices; by default all");
    if (edit != Rename) AddFilterFlags(command, flags->filter);
    if (edit == Waive || edit == PutInQuarantine) {
      command.RequiredText("--reason", "TEXT", flags->reason, "Why");
      command.RequiredText("--expires", "YYYY-MM-DD", flags->expires, "The last day that it holds");
    }
    return command;
  };
  add("prune", "Drop the baselines of deleted cases", "--op=old_gemm", Prune);
  Command rename =
      add("rename", "Give a baseline its case's new id", "gemm/f16/m512 gemm/f16/rc/m512", Rename);
  rename.RequiredText("old", "ID", flags->old_id, "The id that the case had");
  rename.RequiredText("new", "ID", flags->new_id, "The id that it has now");
  add("waive", "Let a known slowdown pass until a date",
      "--case='gemm/i8/*' --up-to=20% --expires=2031-03-01 --reason='Compiler bug'", Waive)
      .Percent("--up-to", flags->up_to, "A larger slowdown still fails");
  add("quarantine", "Leave a case's speed unjudged until a date",
      "--case='softmax/*/8x8' --expires=2031-03-01 --reason='Two speeds'", PutInQuarantine);
}

}  // namespace kernelgate::perf_gates
