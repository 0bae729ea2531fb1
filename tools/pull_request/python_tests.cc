#include "kernelgate/tools/pull_request/python_tests.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/checks/record.h"
#include "kernelgate/perf_gates/checks/review.h"
#include "kernelgate/perf_gates/checks/weakenings.h"
#include "kernelgate/tools/pull_request/checks.h"

namespace kernelgate::perf_gates {
namespace {

class PythonReview {
 public:
  PythonReview(const PullRequestJob& job, const MeasureOptions& options, std::string scratch,
               Report& report)
      : job_(job), options_(options), scratch_(std::move(scratch)), report_(report) {}

  absl::StatusOr<std::vector<PolicyChange>> Compare(const Program& base, const Program& head) {
    KG_ASSIGN_OR_RETURN(OpChecks before, Record(base, "merge base"));
    KG_ASSIGN_OR_RETURN(const OpChecks after,
                        Record(head, "head", {"--like=" + PathOf("merge base")}));
    std::vector<CaseChecks> unsteady, failed;
    std::ranges::copy_if(before.devices(0).cases(), std::back_inserter(failed),
                         &CaseChecks::has_unsupported);
    if (!ListWeakenedChecks(before, after).empty()) {
      KG_ASSIGN_OR_RETURN(unsteady, ForgetUnsteadyValues(base, before));
    }
    std::vector<PolicyChange> changes = ListWeakenedChecks(before, after);
    for (PolicyChange& change : changes) {
      const CaseChecks* found = CaseWithId(after, change.case_id());
      if (found == nullptr) found = CaseWithId(before, change.case_id());
      const Words edited = EditedFilesOf(*found);
      change.set_file(edited.empty() ? "" : edited.front());
    }
    ListEdits(unsteady, "their values differ from run to run", changes);
    if (!failed.empty()) ListEdits(failed, "there they fail: " + failed[0].unsupported(), changes);
    return changes;
  }

  absl::StatusOr<std::vector<PolicyChange>> WithoutBase(const Program& head) {
    KG_ASSIGN_OR_RETURN(const OpChecks after, Record(head, "head"));
    std::vector<PolicyChange> changes;
    const auto& cases = after.devices(0).cases();
    ListEdits({cases.begin(), cases.end()}, "the merge base was not run", changes);
    return changes;
  }

 private:
  std::string PathOf(const char* side) const { return absl::StrCat(scratch_, "/", side); }

  absl::StatusOr<OpChecks> Record(const Program& program, const char* side,
                                  Words flags = {}) const {
    flags.push_back("--checks=" + PathOf(side));
    for (const std::string& op : options_.paired.filter.ops) flags.push_back("--op=" + op);
    KG_ASSIGN_OR_RETURN(const ProcessResult run, program.Run(flags));
    absl::StatusOr<OpChecks> checks =
        run.ok() ? ReadChecksJson(PathOf(side)) : absl::UnknownError("it " + run.Describe());
    if (checks.ok() && checks->devices_size() == 1) return checks;
    return absl::UnknownError(
        absl::StrCat("the checks of the ", side, " are not known: ", checks.status().message()));
  }

  static const CaseChecks* CaseWithId(const OpChecks& checks, const std::string& id) {
    const auto& cases = checks.devices(0).cases();
    const auto found = std::ranges::find(cases, id, &CaseChecks::id);
    return found == cases.end() ? nullptr : &*found;
  }

  // What is left are its tensors and its options.
  static void ForgetValues(CaseChecks& checks) {
    const auto forget = [](PassChecks& pass) {
      pass.clear_inputs();
      for (ReferenceSamples& samples : *pass.mutable_references()) {
        samples.clear_values();
        samples.clear_bounds();
      }
    };
    forget(*checks.mutable_random());
    std::ranges::for_each(*checks.mutable_stress(), forget);
  }

  // A test may draw values that no seed reaches, and so differ even from itself. Returns those.
  absl::StatusOr<std::vector<CaseChecks>> ForgetUnsteadyValues(const Program& base,
                                                               OpChecks& before) const {
    KG_ASSIGN_OR_RETURN(const OpChecks again, Record(base, "merge base"));
    std::vector<CaseChecks> unsteady;
    for (CaseChecks& each : *before.mutable_devices(0)->mutable_cases()) {
      const CaseChecks* repeated = CaseWithId(again, each.id());
      if (repeated == nullptr ||
          FindWeakenings(each, *repeated, CaseChecks::TESTED_ON_GPU).empty()) {
        continue;
      }
      ForgetValues(each);
      unsteady.push_back(each);
    }
    return unsteady;
  }

  Words EditedFilesOf(const CaseChecks& checks) const {
    Words edited;
    for (const std::string& file : checks.files()) {
      if (std::ranges::count(job_.edited_files(), file) > 0) edited.push_back(file);
    }
    return edited;
  }

  // With nothing to compare, an edit to a test or to its reference is for a person to review.
  void ListEdits(const std::vector<CaseChecks>& cases, const std::string& why,
                 std::vector<PolicyChange>& changes) {
    if (cases.empty()) return;
    report_.add_notes(
        absl::StrCat("the references of ", cases[0].id(),
                     cases.size() > 1 ? absl::StrCat(" and ", cases.size() - 1, " more") : "",
                     " were not compared with the merge base's, as ", why));
    std::set<std::string> listed;
    for (const CaseChecks& each : cases) {
      for (const std::string& file : EditedFilesOf(each)) {
        if (!listed.insert(file).second) continue;
        PolicyChange& change = changes.emplace_back();
        change.set_file(file);
        change.set_case_id(each.id());
        change.set_description("the file is edited, and its checks could not be compared");
        change.set_loosens(true);
      }
    }
  }

  const PullRequestJob& job_;
  const MeasureOptions& options_;
  const std::string scratch_;
  Report& report_;
};

}  // namespace

absl::Status ReviewPythonTests(const PullRequestJob& job, const MeasureOptions& options,
                               const Program& head, const Program* base, Report& report) {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory scratch, TemporaryDirectory::Create());
  PythonReview review(job, options, std::filesystem::absolute(scratch.path()), report);
  const absl::StatusOr<std::vector<PolicyChange>> changes =
      base != nullptr ? review.Compare(*base, head) : review.WithoutBase(head);
  if (absl::IsCancelled(changes.status())) return changes.status();
  if (changes.ok()) report.mutable_policy_changes()->Add(changes->begin(), changes->end());
  // The gate's own results still tell what they can.
  if (!changes.ok() && !options.approve_thresholds)
    report.add_errors(absl::StrCat(changes.status().message(), kUnlessApproved));
  if (changes.ok() && !changes->empty()) RequireApprovalOfChecks(job, options, report);
  return absl::OkStatus();
}

}  // namespace kernelgate::perf_gates
