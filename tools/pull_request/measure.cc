#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/baseline/review.h"
#include "kernelgate/perf_gates/io/proto_json.h"
#include "kernelgate/perf_gates/proto/job.pb.h"
#include "kernelgate/perf_gates/resources/review.h"
#include "kernelgate/perf_gates/runner/suites.h"
#include "kernelgate/tools/project/bundle.h"
#include "kernelgate/tools/project/command_in_copy.h"
#include "kernelgate/tools/project/shared_code.h"
#include "kernelgate/tools/pull_request/checks.h"
#include "kernelgate/tools/pull_request/correctness.h"
#include "kernelgate/tools/pull_request/job.h"
#include "kernelgate/tools/pull_request/python_tests.h"

namespace kernelgate::perf_gates {
namespace {

absl::StatusOr<PullRequestJob> ReadJob(const JobFolder& folder) {
  KG_ASSIGN_OR_RETURN(const std::string json, ReadFile(folder.Manifest()));
  PullRequestJob job;
  const absl::Status status = FromVersionedJson(json, kJobVersion, job);
  if (status.ok()) return job;
  return absl::InvalidArgumentError(absl::StrCat(folder.Manifest(), ": ", status.message()));
}

// A file with no paired tolerance has --tolerance. That is what a change is measured from, so it is
// written into each version of the files that the merge base has.
void SpellOutTolerance(std::optional<double> tolerance, const DeviceThresholds& merge_base,
                       std::initializer_list<DeviceThresholds*> versions) {
  if (!tolerance) return;
  for (DeviceThresholds* version : versions) {
    for (auto& [op, file] : version->by_op) {
      if (merge_base.by_op.contains(op) && !file.thresholds.has_paired_tolerance_percent()) {
        file.thresholds.set_paired_tolerance_percent(*tolerance * 100);
      }
    }
  }
}

// For every device, not only the one that is measured.
absl::Status ListChanges(const PullRequestJob& job, const JobFolder& folder,
                         const MeasureOptions& options, Report& report) {
  std::map<std::string, std::pair<DeviceThresholds, DeviceThresholds>> devices;
  KG_ASSIGN_OR_RETURN(auto before, LoadAllThresholds(folder.MergeBaseThresholds()));
  KG_ASSIGN_OR_RETURN(auto after, LoadAllThresholds(folder.HeadThresholds()));
  for (DeviceThresholds& device : before) devices[device.device].first = device;
  for (DeviceThresholds& device : after) devices[device.device].second = device;
  std::vector<PolicyChange> changes;
  for (auto& [name, sides] : devices) {
    sides.second.device = name;
    SpellOutTolerance(options.paired.tolerance, sides.first, {&sides.first, &sides.second});
    std::ranges::move(ListPolicyChanges(sides.first, sides.second, job.thresholds()),
                      std::back_inserter(changes));
  }
  KG_ASSIGN_OR_RETURN(const auto old_resources,
                      LoadResourceBaselines(folder.MergeBaseThresholds()));
  KG_ASSIGN_OR_RETURN(const auto resources, LoadResourceBaselines(folder.HeadThresholds()));
  const std::vector<PolicyChange> of_resources =
      ListResourceChanges(old_resources, resources, job.thresholds());
  // The resource gates hold the code to the head's baselines, so only a review can stop these.
  const auto loosened = std::ranges::find_if(of_resources, &PolicyChange::loosens);
  if (loosened != of_resources.end() && !options.approve_thresholds) {
    report.add_errors(absl::StrCat("the change loosens resource baselines, such as those in ",
                                   loosened->file(), kUnlessApproved));
  }
  if (!options.approve_thresholds && std::ranges::any_of(changes, &PolicyChange::loosens)) {
    report.add_notes(absl::StrCat(
        "the change loosens thresholds, so the cases that it keeps were judged by those of ",
        job.base(), "; after review, --approve-thresholds judges it by its own"));
  }
  changes.insert(changes.end(), of_resources.begin(), of_resources.end());
  std::ranges::stable_partition(changes, &PolicyChange::loosens);
  report.mutable_policy_changes()->Add(changes.begin(), changes.end());
  return absl::OkStatus();
}

// The thresholds of the devices that are measured.
struct Policies {
  std::map<std::string, DeviceThresholds> merge_base;
  std::map<std::string, DeviceThresholds> governing;
};

absl::StatusOr<Policies> LoadPolicies(const Program& head, const Program* base,
                                      const JobFolder& folder, const MeasureOptions& options) {
  std::set<std::string> base_cases;
  if (base != nullptr) {
    for (const Plan::DevicePlan& device : base->plan().devices())
      base_cases.merge(PlannedCases(device));
  }
  Policies policies;
  for (const Plan::DevicePlan& device : head.plan().devices()) {
    const std::string& key = device.environment().device().key();
    if (key.empty()) {  // a command that names no device
      policies.merge_base[key] = policies.governing[key] = {};
      continue;
    }
    KG_ASSIGN_OR_RETURN(policies.merge_base[key],
                        LoadThresholds(folder.MergeBaseThresholds(), key));
    KG_ASSIGN_OR_RETURN(auto branch, LoadThresholds(folder.BaseBranchThresholds(), key));
    KG_ASSIGN_OR_RETURN(auto proposed, LoadThresholds(folder.HeadThresholds(), key));
    DeviceThresholds& merge_base = policies.merge_base[key];
    SpellOutTolerance(options.paired.tolerance, merge_base, {&merge_base, &branch, &proposed});
    policies.governing[key] = WithNewerPolicy(
        merge_base, branch,
        options.approve_thresholds ? proposed : WithoutLoosening(merge_base, proposed, base_cases));
  }
  return policies;
}

// Leaves out an op that only another device's thresholds know.
Words OpsToGate(const PullRequestJob& job, const Program& head, const Program* base,
                const Policies& policies) {
  std::set<std::string> known = OpsOf(&head);
  known.merge(OpsOf(base));
  for (const auto& [key, thresholds] : policies.governing) {
    for (const auto& [op, file] : thresholds.by_op) known.insert(op);
  }
  Words ops;
  std::ranges::copy_if(job.ops(), std::back_inserter(ops),
                       [&](const auto& op) { return known.contains(op); });
  return ops;
}

Advice AdviceFor(const PullRequestJob& job, const Program& head, const MeasureOptions& options) {
  Advice advice = {.kernelgate = {job.kernelgate().begin(), job.kernelgate().end()}};
  if (!options.command.empty()) {
    advice.paired_end = Concatenate({options.command_flags, {"--"}, options.command});
    if (!job.thresholds().empty()) advice.source = advice.paired_end;
  } else if (!job.cmake_source().empty()) {
    advice.source = {job.cmake_source().begin(), job.cmake_source().end()};
  } else {
    advice = BazelAdvice(head.plan(), job.own_workspace());
  }
  advice.benchmarks = head.benchmarks();
  advice.paired = options.reproduce;
  if (job.thresholds() != kDefaultThresholdsFolder && !job.thresholds().empty())
    advice.thresholds = {"--thresholds=" + job.thresholds()};
  return advice;
}

// A case that is gone cannot be judged by the base's thresholds, as other loosening is, and it may
// be gone because it got slower. That holds for every device's cases, measured here or not.
void RefuseRemovals(const CaseFilter& filter, Report& report) {
  std::set<std::string> ids;
  for (const PolicyChange& change : report.policy_changes()) {
    if (change.description() == kBaselineRemoved &&
        filter.Matches(std::filesystem::path(change.file()).stem(), change.case_id())) {
      ids.insert(change.case_id());
    }
  }
  if (!ids.empty()) {
    report.add_errors(absl::StrCat(
        "the change removes the baseline of ", *ids.begin(),
        ids.size() > 1 ? absl::StrCat(" and ", ids.size() - 1, " more") : "", kUnlessApproved));
  }
  for (CaseReport& row : *report.mutable_cases()) {
    if (row.gate() == CaseReport::PAIRED && row.verdict() == CaseReport::MISSING &&
        absl::StartsWith(row.message(), "only the base")) {
      row.set_message(row.message() + kUnlessApproved);
    }
  }
}

// Whether the merge base has none of the cases that are asked for, so that none can be compared.
absl::StatusOr<bool> AllCasesAreNew(const PullRequestJob& job, const GateRequest& request) {
  if (request.base == nullptr) return job.base_has_no_profiler();
  KG_ASSIGN_OR_RETURN(const CaseFilter filter,
                      WithinSuites(request.filter, {request.head, request.base}));
  return std::ranges::all_of(request.base->plan().devices(), [&](const Plan::DevicePlan& device) {
    return PlannedCases(device, filter).empty();
  });
}

// `policies` must outlive it.
GateRequest RequestFor(const PullRequestJob& job, const MeasureOptions& options,
                       const Program& head, const std::optional<Program>& base,
                       const Policies& policies) {
  GateRequest request = {
      .head = &head,
      .base = base ? &*base : nullptr,
      .stored = true,
      .thresholds = [&policies](const std::string& key,
                                const auto&) { return policies.governing.at(key); },
      .filter = options.paired.filter,
      .whole_suite = true,
      .rules = options.paired.GetRules(),
      .schedule = options.schedule};
  request.rules.allow_removed = options.approve_thresholds;
  request.rules.forgive_base = true;  // a fix to a broken base must be able to pass
  request.rules.require_thresholds |= job.require_thresholds();
  return request;
}

// Applies an approval, and adds the commands and the patch.
void FinishOutcome(const PullRequestJob& job, const MeasureOptions& options,
                   const JobFolder& folder, const Policies& policies, const Advice& advice,
                   JobOutcome& outcome) {
  Report& report = outcome.run.report;
  for (Environment& environment : *report.mutable_base_environments())
    environment.set_commit(job.merge_base());
  for (const auto& [key, thresholds] : policies.governing) {
    if (options.approve_thresholds)
      WaiveAcceptedSlowdowns(policies.merge_base.at(key), thresholds, report);
  }
  AddCommands(advice, outcome.run.full_only, report);
  if (job.thresholds().empty() || policies.governing.contains("")) return;
  outcome.patch = SuggestPatch(FolderLoader(folder.HeadThresholds()), job.thresholds(),
                               options.paired.rules.today, outcome.run);
}

// On any device, so that a wrong or unnamed one cannot escape them.
absl::StatusOr<bool> HasThresholds(const JobFolder& folder, const std::set<std::string>& ops) {
  for (const std::string& side : {folder.MergeBaseThresholds(), folder.HeadThresholds()}) {
    KG_ASSIGN_OR_RETURN(const std::vector<DeviceThresholds> devices, LoadAllThresholds(side));
    for (const DeviceThresholds& device : devices) {
      if (std::ranges::any_of(ops, [&](const auto& op) { return device.by_op.contains(op); }))
        return true;
    }
  }
  return false;
}

// The change itself may be what makes its command fall back on an installed copy of the code.
absl::StatusOr<Program> OpenHead(const PullRequestJob& job, const MeasureOptions& options,
                                 const JobFolder& folder, const std::string& original) {
  const std::string own = job.has_head_tree() ? folder.HeadTree() : ".";
  if (own != original) return OpenInCopy(options.command, original, own, options.program);
  ProgramOptions program = options.program;
  if (job.has_head_tree()) program.command.directory = own;
  if (!job.base_is_built()) return Program::Open(options.command, program);
  return OpenWithOwnCode(options.command, folder.BaseTree(), own, program, Watch::kBothWays);
}

absl::StatusOr<JobOutcome> GateCommand(const PullRequestJob& job, const MeasureOptions& options,
                                       const JobFolder& folder) {
  // Paths in the environment may lead into a checkout, or else into the job's copy of the head.
  const std::string original = job.has_head_tree() && !IsInCheckout() ? folder.HeadTree() : ".";
  if (job.has_head_tree()) {
    Words others = {folder.HeadTree(), folder.BaseTree()};
    if (IsInCheckout(job.working_tree())) others.push_back(job.working_tree());
    KG_RETURN_IF_ERROR(CheckUsesNoOtherTree(others, original, options.command));
  }
  KG_ASSIGN_OR_RETURN(const Program head, OpenHead(job, options, folder, original));
  std::optional<Program> base;
  if (job.base_is_built()) {
    absl::StatusOr<Program> opened =
        OpenInCopy(options.command, original, folder.BaseTree(), options.program);
    if (absl::IsCancelled(opened.status())) return opened.status();
    if (!opened.ok()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "in the merge base, ", opened.status().message(),
          "\nIts copy has only the files in git, and what --build makes", kOrStoredOnly));
    }
    base = *std::move(opened);
  }
  Policies policies;
  GateRequest request = RequestFor(job, options, head, base, policies);
  std::set<std::string> ops = OpsOf(&head);
  ops.merge(OpsOf(request.base));
  if (request.filter.ops.empty()) request.filter.ops = {ops.begin(), ops.end()};
  KG_ASSIGN_OR_RETURN(const bool has_thresholds, HasThresholds(folder, ops));
  request.stored = has_thresholds || !base || request.rules.require_thresholds;
  KG_ASSIGN_OR_RETURN(policies, LoadPolicies(head, request.base, folder, options));
  JobOutcome outcome;
  KG_ASSIGN_OR_RETURN(outcome.run, RunGate(request));
  if (!request.stored) {
    outcome.run.report.add_notes(
        "the command has no baselines, so it was compared with the merge base alone");
  }
  if ((base ? *base : head).plan().origin() == PYTEST && options.schedule.shard.Owns(0))
    KG_RETURN_IF_ERROR(ReviewPythonTests(job, options, head, request.base, outcome.run.report));
  FinishOutcome(job, options, folder, policies, AdviceFor(job, head, options), outcome);
  return outcome;
}

absl::StatusOr<JobOutcome> Gate(const PullRequestJob& job, const MeasureOptions& options,
                                const JobFolder& folder) {
  KG_ASSIGN_OR_RETURN(Program head, Program::Open({folder.HeadBundle()}, options.program));
  std::optional<Program> base;
  if (job.base_is_built()) {
    KG_ASSIGN_OR_RETURN(base, Program::Open({folder.BaseBundle()}, options.program));
    Program::AlignDevices(*base, head);
  }
  const std::string& backend = head.plan().devices(0).environment().device().backend();
  if ((backend == "emu" || backend == "sim") && !job.emulator_chosen()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the head was built for the ", backend == "emu" ? "emulator" : "simulator",
                     ", but --backend=", backend, " was not given"));
  }
  KG_ASSIGN_OR_RETURN(const Policies policies,
                      LoadPolicies(head, base ? &*base : nullptr, folder, options));
  GateRequest request = RequestFor(job, options, head, base, policies);

  const std::set<std::string> head_ops = OpsOf(&head);
  std::set<std::string> defined(job.ops().begin(), job.ops().end());
  for (const std::string& op : job.deleted_ops()) defined.erase(op);
  KG_RETURN_IF_ERROR(CheckLinked(defined, head_ops));
  if (request.filter.ops.empty()) {
    request.filter.ops = OpsToGate(job, head, request.base, policies);
    KG_ASSIGN_OR_RETURN(const std::set<std::string> members, OpsInSuites({&head, request.base}));
    std::erase_if(request.filter.ops,
                  [&](const std::string& op) { return !members.empty() && !members.contains(op); });
  }
  Report untimed;
  KG_RETURN_IF_ERROR(ReviewChecks(job, folder, options, head, request.base, untimed));
  JobOutcome outcome;
  if (request.filter.ops.empty()) {
    outcome.run.report = untimed;
    outcome.run.may_be_empty = true;  // the change affects none of the ops that are asked for
    return outcome;
  }

  const Advice advice = AdviceFor(job, head, options);
  std::set<std::string> tested(request.filter.ops.begin(), request.filter.ops.end());
  const std::set<std::string> testable = TestedOpsOf(head);
  size_t position = 0;
  std::erase_if(tested, [&](const std::string& op) {
    return !testable.contains(op) || !options.schedule.shard.Owns(position++);
  });
  KG_RETURN_IF_ERROR(TestCorrectness(tested, job, folder, options, advice, untimed));

  // Whatever is asked for by name is timed.
  const CaseFilter& named = options.paired.filter;
  Words skipped;
  if (!options.all && named.ops.empty() && named.patterns.empty()) {
    for (const std::string& op : job.unchanged_ops()) {
      if (std::erase(request.filter.ops, op) > 0) skipped.push_back(op);
    }
  }
  if (request.filter.ops.empty()) {
    outcome.run.may_be_empty = true;  // every op is unchanged
  } else {
    KG_ASSIGN_OR_RETURN(outcome.run, RunGate(request));
    KG_ASSIGN_OR_RETURN(const bool all_new, AllCasesAreNew(job, request));
    outcome.run.may_be_empty |= all_new || options.approve_thresholds;
  }
  Report& report = outcome.run.report;
  report.mutable_skipped_ops()->Add(skipped.begin(), skipped.end());
  report.MergeFrom(untimed);
  FinishOutcome(job, options, folder, policies, advice, outcome);
  return outcome;
}

}  // namespace

absl::StatusOr<JobOutcome> MeasureJob(const MeasureOptions& options, const JobFolder& folder) {
  KG_ASSIGN_OR_RETURN(const PullRequestJob job, ReadJob(folder));
  if (options.job_is_kept && job.has_head_tree() == options.command.empty()) {
    return absl::InvalidArgumentError(
        folder.path + (job.has_head_tree() ? " was built for a command: give that after --"
                                           : " was built for ops, so it takes no command"));
  }
  JobOutcome outcome;
  outcome.run.may_be_empty = options.paired.filter.patterns.empty();
  if (!options.command.empty()) {
    KG_ASSIGN_OR_RETURN(outcome, GateCommand(job, options, folder));
  } else if (!job.ops().empty()) {
    KG_ASSIGN_OR_RETURN(outcome, Gate(job, options, folder));
  }
  Report& report = outcome.run.report;
  if (!report.has_shard()) options.schedule.shard.Mark("nothing to measure", report);
  report.set_title(
      absl::StrCat("this change against ", job.base(), " (", job.merge_base().substr(0, 10), ")"));
  report.mutable_notes()->MergeFrom(job.notes());
  KG_RETURN_IF_ERROR(ListChanges(job, folder, options, report));
  if (options.approve_thresholds) {
    report.add_notes("--approve-thresholds: the change was judged by its own thresholds");
    return outcome;
  }
  RefuseRemovals(options.paired.filter, report);
  return outcome;
}

}  // namespace kernelgate::perf_gates
