#include "kernelgate/perf_gates/fleet/merge.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/perf_gates/reports/wording.h"

namespace kernelgate::perf_gates {
namespace {

constexpr int kMaxShards = 10000;

// By number.
using Group = std::map<int, const ShardReport*>;

// Why the report cannot be merged at all, or nothing.
std::string Defect(const Report& report) {
  const Report::Shard& shard = report.shard();
  if (!report.has_shard()) {
    return report.errors().empty() ? "it is not a shard's report; run the gate with --shard"
                                   : "the gate failed: " + absl::StrJoin(report.errors(), "; ");
  }
  if (shard.number() < 1 || shard.number() > shard.count() || shard.count() > shard.total() ||
      shard.total() > kMaxShards) {
    return "its shard's numbers are impossible";
  }
  return report.totals().cases() == report.cases_size() ? "" : "it has lost some of its cases";
}

std::string Commit(const google::protobuf::RepeatedPtrField<Environment>& environments) {
  return environments.empty() ? "" : environments[0].commit();
}

// How two shards of one verdict disagree, or nothing.
std::string Disagreement(const Report& a, const Report& b) {
  if (a.shard().total() != b.shard().total()) {
    return absl::StrCat("one is among ", a.shard().total(), " shards, and the other among ",
                        b.shard().total());
  }
  for (const auto& [one, other] :
       {std::pair(Commit(a.head_environments()), Commit(b.head_environments())),
        std::pair(Commit(a.base_environments()), Commit(b.base_environments()))}) {
    if (!one.empty() && !other.empty() && one != other) {
      return absl::StrCat("they measured commits ", one, " and ", other);
    }
  }
  const Report::Shard& one = a.shard();
  const Report::Shard& other = b.shard();
  if (one.group() != other.group()) return "";
  if (one.count() != other.count() || one.suite_digest() != other.suite_digest()) {
    return "they differ in their cases, their kind of device or their gates";
  }
  if (one.programs_digest() != other.programs_digest()) {
    return "they ran different programs; build once, and give every shard that build";
  }
  return one.policy_digest() == other.policy_digest()
             ? ""
             : "they were judged by different tolerances, thresholds or flags";
}

void CheckAllAreThere(const std::map<std::string, Group>& groups, const ExpectedShards& expected,
                      Report& merged) {
  std::map<std::string, int> counts = expected.count_by_group;
  int claimed_total = 0, accounted_for = 0;
  for (const auto& [name, group] : groups) {
    const ShardReport& first = *group.begin()->second;
    const Report::Shard& shard = first.report.shard();
    claimed_total = shard.total();
    accounted_for += shard.count();
    if (expected.total == 0) {
      counts[name] = shard.count();
    } else if (!counts.contains(name) || counts[name] != shard.count() ||
               expected.total != shard.total()) {
      merged.add_errors(absl::StrCat(first.path, ": ", ShardText(shard),
                                     " is not one of those that the fleet file asks for"));
    }
  }
  for (const auto& [name, count] : counts) {
    Report::Shard shard;
    shard.set_group(name);
    shard.set_count(count);
    for (int number = 1; number <= count; ++number) {
      shard.set_number(number);
      if (groups.contains(name) && groups.at(name).contains(number)) continue;
      merged.add_errors(ShardText(shard) + " is missing");
    }
  }
  if (expected.total == 0 && accounted_for != claimed_total) {
    merged.add_errors(absl::StrCat("the verdict needs ", claimed_total,
                                   " shards, but the groups that reported have ", accounted_for,
                                   "; --fleet names those that are missing"));
  }
}

// The groups that did compare cases must not hide one that, say, named the wrong device.
void CheckEachCompared(const std::map<std::string, Group>& groups, Report& merged) {
  for (const auto& [name, group] : groups) {
    bool idle = true, excused = true;
    for (const auto& [number, each] : group) {
      const Report& report = each->report;
      idle &= report.verdict() == Report::NOT_GATED && report.totals().quarantined() == 0;
      excused &= report.shard().may_compare_nothing();
    }
    if (groups.size() > 1 && idle && !excused) merged.add_errors("nothing was compared in " + name);
  }
}

void Append(const Report& shard, std::set<std::string>& changes_seen, Report& merged) {
  for (const CaseReport& row : shard.cases()) {
    CaseReport& copy = *merged.add_cases() = row;
    // Or a test that fails on one machine type could not be told from the same on another.
    if (row.device().empty() && shard.head_environments_size() == 1) {
      copy.set_device(shard.head_environments(0).device().key());
    }
  }
  for (const std::string& error : shard.errors()) {
    merged.add_errors(absl::StrCat(ShardText(shard.shard()), ": ", error));
  }
  for (const PolicyChange& change : shard.policy_changes()) {
    if (changes_seen.insert(change.SerializeAsString()).second) {
      *merged.add_policy_changes() = change;
    }
  }
  merged.mutable_skipped_ops()->MergeFrom(shard.skipped_ops());
  merged.mutable_notes()->MergeFrom(shard.notes());
  merged.mutable_base_environments()->MergeFrom(shard.base_environments());
  merged.mutable_head_environments()->MergeFrom(shard.head_environments());
}

}  // namespace

Report MergeShards(const std::vector<ShardReport>& shards, const ExpectedShards& expected) {
  Report merged;
  std::map<std::string, Group> groups;
  std::set<std::string> titles, folders, changes_seen;
  std::vector<const ShardReport*> taken;
  for (const ShardReport& each : shards) {
    const Report::Shard& shard = each.report.shard();
    if (const std::string defect = Defect(each.report); !defect.empty()) {
      merged.add_errors(absl::StrCat(each.path, ": ", defect));
      continue;
    }
    const auto [place, added] = groups[shard.group()].emplace(shard.number(), &each);
    if (!added) {
      merged.add_errors(absl::StrCat(ShardText(shard), " is there twice: ", place->second->path,
                                     " and ", each.path));
      continue;
    }
    for (const ShardReport* other : taken) {
      const std::string why = Disagreement(other->report, each.report);
      if (why.empty()) continue;
      merged.add_errors(
          absl::StrCat(other->path, " and ", each.path, " are not from one run: ", why));
      break;
    }
    taken.push_back(&each);
    titles.insert(each.report.title());
    // A shard with nothing to measure has no commands.
    if (!each.report.cases().empty()) folders.insert(each.report.working_folder());
    Append(each.report, changes_seen, merged);
  }
  if (shards.empty()) merged.add_errors("there is no shard's report");
  CheckAllAreThere(groups, expected, merged);
  CheckEachCompared(groups, merged);
  const std::string count = absl::StrCat(taken.size(), taken.size() == 1 ? " shard" : " shards");
  merged.set_title(titles.size() == 1 ? absl::StrCat(*titles.begin(), ", in ", count) : count);
  if (folders.size() == 1) merged.set_working_folder(*folders.begin());
  merged.set_merged_shards(static_cast<int>(taken.size()));
  return merged;
}

}  // namespace kernelgate::perf_gates
