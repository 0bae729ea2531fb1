#include "kernelgate/perf_gates/baseline/review.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/baseline/update.h"
#include "kernelgate/perf_gates/verdict/counts.h"
#include "kernelgate/perf_gates/verdict/measurements.h"
#include "kernelgate/perf_gates/verdict/metrics.h"

namespace kernelgate::perf_gates {
namespace {

struct Change {
  std::string description;
  bool loosens;
};
using Changes = std::vector<Change>;

bool AnyLoosens(const Changes& changes) { return std::ranges::any_of(changes, &Change::loosens); }

void CompareLimit(const char* name, double before, double after, Changes& changes) {
  if (before == after) return;
  changes.push_back({absl::StrCat(name, " ", FormatPercent(before), " -> ", FormatPercent(after)),
                     after > before});
}

Changes ToleranceChanges(const CasePolicy& base, const CasePolicy& head, bool counts,
                         double time_ns) {
  const auto tolerance = [&](const CasePolicy& policy) {
    return counts ? policy.CountTolerance() : policy.TimeTolerance(time_ns);
  };
  Changes changes;
  CompareLimit("tolerance", tolerance(base), tolerance(head), changes);
  CompareLimit("paired tolerance", base.PairedTolerance(kDefaultPairedTolerance),
               head.PairedTolerance(kDefaultPairedTolerance), changes);
  return changes;
}

Changes MetricBaselineChanges(const CaseThreshold& before, const CaseThreshold& after,
                              const std::string& why) {
  Changes changes;
  for (const MetricChange& change :
       CompareMetrics(Describe(before), Describe(after), 0, CaseReport::STORED)) {
    if (change.after == change.before) continue;
    changes.push_back({change.Text() + why, change.after > change.before});
  }
  const auto check_kept = [&](const char* name, bool had, bool has) {
    if (had && !has) changes.push_back({absl::StrCat(name, " removed"), true});
  };
  check_kept("tail_ns", before.has_tail_ns(), after.has_tail_ns());
  check_kept("host_ns", before.has_host_ns(), after.has_host_ns());
  check_kept("memory", before.has_memory(), after.has_memory());
  return changes;
}

Changes BaselineChanges(const CasePolicy& base, const CasePolicy& head) {
  const CaseThreshold& before = *base.entry;
  const CaseThreshold& after = *head.entry;
  const std::string& reason = after.provenance().reason();
  const std::string why = reason.empty() ? "" : absl::StrCat(" (", reason, ")");
  if (!base.HasBaseline()) return head.HasBaseline() ? Changes{{"new baseline", false}} : Changes();
  if (before.has_counts() != after.has_counts() || !head.HasBaseline()) {
    // A traced kernel that is gone cannot take a slowdown with it, as the total stays.
    return {
        {before.trace_part() == TRACED_KERNEL ? "traced kernel removed" : kBaselineRemoved, true}};
  }
  Changes changes = MetricBaselineChanges(before, after, why);
  if (before.has_counts()) {
    const CountChange counts = CompareCounts(before.counts(), after.counts(), 0);
    if (counts.verdict != CaseReport::PASS) {
      changes.push_back({counts.message + why, counts.verdict != CaseReport::IMPROVED});
    }
    return changes;
  }
  if (before.time_ns() != after.time_ns()) {
    changes.push_back({absl::StrCat("baseline ", FormatDuration(before.time_ns()), " -> ",
                                    FormatDuration(after.time_ns()), why),
                       after.time_ns() > before.time_ns()});
  }
  // More noise than the updater would store turns failures into "inconclusive".
  const auto error = [](const CaseThreshold& c) {
    return c.noise_percent() / std::sqrt(std::max(1, c.processes()));
  };
  if ((error(after) > error(before) || after.noise_percent() > before.noise_percent()) &&
      TooNoisy(after.noise_percent() / 100, after.processes(),
               base.TimeTolerance(after.time_ns()))) {
    changes.push_back(
        {absl::StrCat("noise of ", after.noise_percent(), "% in ", after.processes(), " processes"),
         true});
  }
  return changes;
}

template <typename Exception>
void CompareException(const char* name, const Exception& before, const Exception& after, bool wider,
                      Changes& changes) {
  if (before.SerializeAsString() == after.SerializeAsString()) return;
  if (after.expires().empty()) return changes.push_back({absl::StrCat(name, " removed"), false});
  changes.push_back({absl::StrCat(name, " until ", after.expires(), ": ", after.reason()),
                     wider || after.expires() > before.expires()});
}

// Of the entries alone: both are read as if they were in the base's file.
Changes PolicyChanges(const CasePolicy& base, CasePolicy head) {
  head.file = base.file;
  const CaseThreshold& before = *base.entry;
  const CaseThreshold& after = *head.entry;
  const auto limit = [](const Waiver& w) {
    return w.has_up_to_percent() ? w.up_to_percent() : INFINITY;
  };
  Changes changes = ToleranceChanges(base, head, after.has_counts(),
                                     after.has_time_ns() ? after.time_ns() : INFINITY);
  CompareException("waiver", before.waiver(), after.waiver(),
                   limit(after.waiver()) > limit(before.waiver()), changes);
  CompareException("quarantine", before.quarantine(), after.quarantine(), false, changes);
  return changes;
}

bool HoldsCounts(const Thresholds& file) {
  return std::ranges::any_of(file.cases(), [](const CaseThreshold& entry) {
    return entry.has_counts() && entry.trace_part() != TRACED_LAUNCHES;
  });
}

Changes FileChanges(const Thresholds& before, const Thresholds& after) {
  Changes changes =
      ToleranceChanges({.file = &before}, {.file = &after}, HoldsCounts(after), INFINITY);
  if (before.slack_ns() != after.slack_ns()) {
    changes.push_back({absl::StrCat("slack_ns ", before.slack_ns(), " -> ", after.slack_ns()),
                       after.slack_ns() > before.slack_ns()});
  }
  // A gate of all ops would no longer miss this one. A new file has no cases before.
  if (after.origin() != before.origin() && !before.cases().empty()) {
    changes.push_back(
        {absl::StrCat("origin ", Origin_Name(before.origin()), " -> ", Origin_Name(after.origin())),
         true});
  }
  return changes;
}

// What the base says of a case of the head, which may have had another id there.
CasePolicy Predecessor(const Policy& base, const Policy& head, const CasePolicy& c) {
  const std::string& old_id = c.entry->renamed_from();
  const CasePolicy same = base.For(c.entry->id(), c.op);
  return same.HasEntry() || head.For(old_id).HasEntry() ? same : base.For(old_id, c.op);
}

void CopyFilePolicy(const Thresholds& from, Thresholds& to) {
  Thresholds copy = from;
  copy.mutable_cases()->Swap(to.mutable_cases());
  to = std::move(copy);
}

void CopyBaseline(const CaseThreshold& from, CaseThreshold& to) {
  from.has_time_ns() ? to.set_time_ns(from.time_ns()) : to.clear_time_ns();
  from.has_noise_percent() ? to.set_noise_percent(from.noise_percent()) : to.clear_noise_percent();
  from.has_tail_ns() ? to.set_tail_ns(from.tail_ns()) : to.clear_tail_ns();
  from.has_host_ns() ? to.set_host_ns(from.host_ns()) : to.clear_host_ns();
  to.clear_memory();
  if (from.has_memory()) *to.mutable_memory() = from.memory();
  to.set_processes(from.processes());
  to.set_trace_part(from.trace_part());
  to.clear_launches();
  if (from.has_launches()) *to.mutable_launches() = from.launches();
  to.clear_layers();
  if (from.has_layers()) *to.mutable_layers() = from.layers();
  to.clear_counts();
  if (from.has_counts()) *to.mutable_counts() = from.counts();
}

void CopyCasePolicy(CaseThreshold from, CaseThreshold& to) {
  from.set_id(to.id());
  from.set_renamed_from(to.renamed_from());
  CopyBaseline(to, from);
  to = std::move(from);
}

}  // namespace

std::vector<PolicyChange> ListPolicyChanges(const DeviceThresholds& base,
                                            const DeviceThresholds& head,
                                            const std::string& folder) {
  std::vector<PolicyChange> list;
  const auto add = [&](const std::string& op, const std::string& id, const Changes& changes) {
    for (const Change& change : changes) {
      PolicyChange& entry = list.emplace_back();
      entry.set_file(absl::StrCat(folder, "/", head.RelativePath(op)));
      entry.set_case_id(id);
      entry.set_description(change.description);
      entry.set_loosens(change.loosens);
    }
  };
  for (const auto& [op, file] : head.by_op) {
    const auto old = base.by_op.find(op);
    const Thresholds& after = file.thresholds;
    add(op, "",
        FileChanges(
            old == base.by_op.end() ? NewThresholds(!HoldsCounts(after)) : old->second.thresholds,
            after));
  }
  const Policy base_policy(base), head_policy(head);
  std::set<std::string> kept;
  for (const auto& [id, after] : head_policy.entries()) {
    const CasePolicy before = Predecessor(base_policy, head_policy, after);
    kept.insert(before.entry->id());
    if (before.HasEntry() && before.entry->id() != id) {
      add(after.op, id, {{"renamed from " + before.entry->id(), false}});
    }
    add(after.op, id, BaselineChanges(before, after));
    add(after.op, id, PolicyChanges(before, after));
  }
  for (const auto& [id, before] : base_policy.entries()) {
    if (!kept.contains(id)) add(before.op, id, BaselineChanges(before, {}));
  }
  return list;
}

DeviceThresholds WithNewerPolicy(const DeviceThresholds& merge_base, const DeviceThresholds& branch,
                                 DeviceThresholds thresholds) {
  const Policy old_policy(merge_base), new_policy(branch);
  for (auto& [op, file] : thresholds.by_op) {
    if (merge_base.by_op.contains(op) && branch.by_op.contains(op)) {
      const Thresholds& newer = branch.by_op.at(op).thresholds;
      if (!FileChanges(merge_base.by_op.at(op).thresholds, newer).empty())
        CopyFilePolicy(newer, file.thresholds);
    }
    for (CaseThreshold& entry : *file.thresholds.mutable_cases()) {
      const std::string id =
          new_policy.For(entry.id()).HasEntry() ? entry.id() : entry.renamed_from();
      const CasePolicy newer = new_policy.For(id);
      if (newer.HasEntry() && !PolicyChanges(old_policy.For(id), newer).empty())
        CopyCasePolicy(*newer.entry, entry);
    }
  }
  return thresholds;
}

DeviceThresholds WithoutLoosening(const DeviceThresholds& base, DeviceThresholds head,
                                  const std::set<std::string>& base_cases) {
  const DeviceThresholds proposed = head;
  const Policy base_policy(base), head_policy(proposed);
  head.gated |= base.gated;
  for (auto& [op, file] : head.by_op) {
    const auto old = base.by_op.find(op);
    if (old == base.by_op.end()) {
      file.thresholds.clear_paired_tolerance_percent();
    } else if (AnyLoosens(FileChanges(old->second.thresholds, file.thresholds))) {
      CopyFilePolicy(old->second.thresholds, file.thresholds);
    }
    for (CaseThreshold& entry : *file.thresholds.mutable_cases()) {
      const CasePolicy after = head_policy.For(entry.id());
      const CasePolicy before = Predecessor(base_policy, head_policy, after);
      // A case that is new has nothing to loosen.
      if (!before.HasEntry() && !base_cases.contains(entry.id()) &&
          !base_cases.contains(entry.renamed_from())) {
        continue;
      }
      if (AnyLoosens(BaselineChanges(before, after))) CopyBaseline(*before.entry, entry);
      if (AnyLoosens(PolicyChanges(before, after))) CopyCasePolicy(*before.entry, entry);
      if (before.op != op && AnyLoosens(FileChanges(*before.file, file.thresholds))) {
        CopyFilePolicy(*before.file, file.thresholds);  // it was moved to a looser file
      }
    }
  }
  return head;
}

void WaiveAcceptedSlowdowns(const DeviceThresholds& base, const DeviceThresholds& head,
                            Report& report) {
  const Policy base_policy(base), head_policy(head);
  std::set<std::string> met;
  for (const CaseReport& row : report.cases()) {
    if (row.device() == head.device && row.gate() == CaseReport::STORED && !row.fails())
      met.insert(row.id());
  }
  for (CaseReport& row : *report.mutable_cases()) {
    const bool slower = row.verdict() == CaseReport::REGRESSION ||
                        (row.verdict() == CaseReport::INCONCLUSIVE && row.fails());
    if (row.device() != head.device || !slower || !met.contains(row.id())) continue;
    const CasePolicy after = head_policy.For(row.id());
    const CasePolicy before = Predecessor(base_policy, head_policy, after);
    const std::string& reason = after.entry->provenance().reason();
    // A metric that the old baseline lacked has loosened nothing, but comes with a new reason.
    // So does a traced kernel that replaces others.
    const bool compared = before.HasBaseline() || after.entry->trace_part() == TRACED_KERNEL;
    const bool accepted = AnyLoosens(BaselineChanges(before, after)) ||
                          (compared && reason != before.entry->provenance().reason());
    if (reason.empty() || !accepted) continue;
    row.set_verdict(CaseReport::WAIVED);
    row.set_fails(false);
    row.set_message("accepted with its new baseline: " + reason);
  }
}

}  // namespace kernelgate::perf_gates
