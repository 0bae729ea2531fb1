#include "kernelgate/tools/pull_request/checks.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/checks/record.h"
#include "kernelgate/perf_gates/checks/review.h"
#include "kernelgate/perf_gates/runner/progress.h"

namespace kernelgate::perf_gates {
namespace {

// By the old id: a case's new op and id.
using Renames = std::multimap<std::string, std::pair<std::string, std::string>>;

// From every device's thresholds, since the emulator reviews a GPU's cases too.
absl::StatusOr<Renames> LoadRenames(const JobFolder& folder) {
  KG_ASSIGN_OR_RETURN(const auto devices, LoadAllThresholds(folder.HeadThresholds()));
  Renames renames;
  for (const DeviceThresholds& device : devices) {
    for (const auto& [op, file] : device.by_op) {
      for (const CaseThreshold& entry : file.thresholds.cases()) {
        if (!entry.renamed_from().empty()) renames.insert({entry.renamed_from(), {op, entry.id()}});
      }
    }
  }
  return renames;
}

class ChecksReview {
 public:
  ChecksReview(const PullRequestJob& job, const JobFolder& folder, const MeasureOptions& options,
               const Program& head, Renames renames, std::string scratch, Report& report)
      : job_(job),
        folder_(folder),
        options_(options),
        head_(head),
        head_ops_(TestedOpsOf(head)),
        renames_(std::move(renames)),
        scratch_(std::move(scratch)),
        report_(report) {}

  absl::Status Compare(const std::string& op) {
    absl::StatusOr<OpChecks> base = Record(folder_.BaseBundle(), op);
    if (absl::IsCancelled(base.status())) return base.status();
    if (!base.ok())
      return WithoutBase(op, absl::StrCat("the merge base ", base.status().message()));
    const std::string successor = ApplyRenames(op, *base);
    absl::StatusOr<OpChecks> head = OpChecks();
    if (head_ops_.contains(successor)) {
      const std::string like = scratch_ + "/like";
      KG_RETURN_IF_ERROR(WriteChecks(like, *base));
      head = Record(folder_.HeadBundle(), successor, {"--like=" + like});
    }
    if (!head.ok()) return HeadFailed(op, head.status());
    for (PolicyChange& change : ListWeakenedChecks(*base, *head)) {
      change.set_file(EditedFile(*head).value_or(""));
      List(std::move(change));
    }
    return absl::OkStatus();
  }

  // With nothing to compare, an edit to the op's definition is for a person to review.
  absl::Status WithoutBase(const std::string& op, const std::string& why) {
    std::optional<std::string> file = "";
    if (head_ops_.contains(op)) {
      const absl::StatusOr<OpChecks> head = Record(folder_.HeadBundle(), op);
      if (!head.ok() && !absl::IsUnimplemented(head.status())) return HeadFailed(op, head.status());
      file = head.ok() ? EditedFile(*head) : std::nullopt;
    }
    not_compared_[why].push_back(op);
    if (!file) return absl::OkStatus();
    PolicyChange change;
    change.set_file(*file);
    change.set_description(absl::StrCat("the definition of ", op,
                                        file->empty() ? " is gone" : " is edited",
                                        ", and its checks could not be compared"));
    change.set_loosens(true);
    List(std::move(change));
    return absl::OkStatus();
  }

  void Finish() {
    for (const auto& [why, ops] : not_compared_) {
      report_.add_notes(absl::StrCat("the checks of ", absl::StrJoin(ops, ", "),
                                     " were not compared with the merge base's, as ", why));
    }
    if (weakened_) RequireApprovalOfChecks(job_, options_, report_);
  }

 private:
  // An error's message follows "the merge base" or "the head".
  absl::StatusOr<OpChecks> Record(const std::string& bundle, const std::string& op,
                                  Words flags = {}) const {
    const std::string path = scratch_ + "/checks";
    std::remove(path.c_str());
    // Only a benchmark's device has no back end.
    const auto has_backend = [](const Plan::DevicePlan& device) {
      return !device.environment().device().backend().empty();
    };
    if (const auto& devices = head_.plan().devices();
        std::ranges::count_if(devices, has_backend) == 1)
      flags.push_back("--device=" + devices[0].environment().device().key());
    KG_ASSIGN_OR_RETURN(
        const ProcessResult result,
        RunProcess(Concatenate({{bundle + "/bin/profiler", "checks", op, "--out=" + path,
                                 "--tier=" + options_.program.tier},
                                flags}),
                   {.timeout = options_.program.timeout.value_or(absl::InfiniteDuration())}));
    if (!result.ok() && !absl::StrContains(result.err, "unknown command 'checks'"))
      return absl::UnknownError("failed: `profiler checks` " + result.Describe());
    absl::StatusOr<OpChecks> checks = result.ok() ? ReadChecks(path) : absl::UnimplementedError("");
    if (checks.ok()) return checks;
    if (absl::IsUnimplemented(checks.status()))
      return absl::UnimplementedError("was built with another release of kernelgate");
    return absl::UnknownError(absl::StrCat("failed: ", checks.status().message()));
  }

  // The gates still run, as they may tell what is wrong with the op.
  absl::Status HeadFailed(const std::string& op, const absl::Status& status) {
    if (absl::IsCancelled(status)) return status;
    report_.add_errors(
        absl::StrCat("the checks of ", op, " are not known, as the head ", status.message()));
    return absl::OkStatus();
  }

  // Returns the op's name in the head.
  std::string ApplyRenames(std::string op, OpChecks& base) const {
    for (OpChecks::Device& device : *base.mutable_devices()) {
      for (CaseChecks& each : *device.mutable_cases()) {
        for (auto [rename, end] = renames_.equal_range(each.id()); rename != end; ++rename) {
          each.add_renamed_to(rename->second.second);
          if (!head_ops_.contains(op)) op = rename->second.first;
        }
      }
    }
    return op;
  }

  std::optional<std::string> EditedFile(const OpChecks& checks) const {
    for (const std::string& path : job_.edited_files()) {
      if (("/" + checks.file()).ends_with("/" + path)) return path;
    }
    return std::nullopt;
  }

  void List(PolicyChange change) {
    *report_.add_policy_changes() = std::move(change);
    weakened_ = true;
  }

  const PullRequestJob& job_;
  const JobFolder& folder_;
  const MeasureOptions& options_;
  const Program& head_;
  const std::set<std::string> head_ops_;
  const Renames renames_;
  const std::string scratch_;
  Report& report_;
  std::map<std::string, Words> not_compared_;  // ops, by the reason
  bool weakened_ = false;
};

}  // namespace

void RequireApprovalOfChecks(const PullRequestJob& job, const MeasureOptions& options,
                             Report& report) {
  if (options.approve_thresholds) return;
  report.add_errors(
      absl::StrCat("the change may check less than ", job.base(), ", as listed", kUnlessApproved));
}

std::set<std::string> OpsOf(const Program* program) {
  std::set<std::string> ops;
  if (program == nullptr) return ops;
  for (const Plan::DevicePlan& device : program->plan().devices()) ops.merge(PlannedOps(device));
  return ops;
}

std::set<std::string> TestedOpsOf(const Program& program) {
  std::set<std::string> ops = OpsOf(&program);
  for (const std::string& op : program.foreign_ops()) ops.erase(op);
  return ops;
}

absl::Status ReviewChecks(const PullRequestJob& job, const JobFolder& folder,
                          const MeasureOptions& options, const Program& head, const Program* base,
                          Report& report) {
  if (job.base_has_no_profiler()) return absl::OkStatus();
  const std::set<std::string> head_ops = TestedOpsOf(head);
  const Words& named = options.paired.filter.ops;
  std::set<std::string> ops = base != nullptr ? TestedOpsOf(*base) : head_ops;
  std::erase_if(ops, [&](const std::string& op) {
    if (!named.empty()) return std::ranges::count(named, op) == 0;
    // The job cannot know of a deleted op that had no thresholds.
    return head_ops.contains(op) && std::ranges::count(job.ops(), op) == 0;
  });

  KG_ASSIGN_OR_RETURN(Renames renames, LoadRenames(folder));
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory scratch, TemporaryDirectory::Create());
  ChecksReview review(job, folder, options, head, std::move(renames), scratch.path(), report);
  Progress progress;
  size_t position = 0;
  for (const std::string& op : ops) {
    progress.Show("comparing the checks of " + op,
                  static_cast<double>(position) / static_cast<double>(ops.size()));
    if (!options.schedule.shard.Owns(position++)) continue;
    KG_RETURN_IF_ERROR(base != nullptr ? review.Compare(op)
                                       : review.WithoutBase(op, "the merge base was not built"));
  }
  review.Finish();
  return absl::OkStatus();
}

}  // namespace kernelgate::perf_gates
