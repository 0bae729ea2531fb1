#include "kernelgate/perf_gates/checks/review.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/perf_gates/checks/record.h"
#include "kernelgate/perf_gates/checks/weakenings.h"

namespace kernelgate::perf_gates {
namespace {

constexpr std::pair<CaseChecks::Use, const char*> kLostUses[] = {
    {CaseChecks::TESTED_ON_GPU, "it is no longer tested"},
    {CaseChecks::TESTED_ON_EMULATOR, "it is no longer tested on the emulator"},
    {CaseChecks::TIMED, "it is no longer timed"},
    {CaseChecks::COUNTED, "it is no longer counted"},
    {CaseChecks::IN_FULL_TIER, "it is no longer in the full tier"}};

using CasesById = std::map<std::string, const CaseChecks*>;

CasesById CasesWith(const OpChecks::Device& device, CaseChecks::Use use) {
  CasesById cases;
  for (const CaseChecks& each : device.cases()) {
    if (HasUse(each, use)) cases[each.id()] = &each;
  }
  return cases;
}

// Takes from `added` the case that `gone` has become, if there is one. An id changes with the name
// of a parameter or a variant, so a case that checks the same needs no `renamed_from`.
const CaseChecks* TakeSuccessor(const CaseChecks& gone, CaseChecks::Use use, CasesById& added) {
  auto found = std::ranges::find_if(added, [&](const auto& entry) {
    return std::ranges::count(gone.renamed_to(), entry.first) > 0;
  });
  if (found == added.end()) {
    found = std::ranges::find_if(added, [&](const auto& entry) {
      return std::ranges::includes(entry.second->numbers(), gone.numbers()) &&
             FindWeakenings(gone, *entry.second, use).empty();
    });
  }
  return found == added.end() ? nullptr : added.extract(found).mapped();
}

class Findings {
 public:
  void Add(const std::string& id, const Weakening& weakening) {
    auto kind =
        std::ranges::find(kinds_, weakening.what, [](const Kind& each) { return each.first.what; });
    if (kind == kinds_.end()) kind = kinds_.insert(kind, {weakening, id, {}});
    kind->ids.insert(id);
  }

  std::vector<PolicyChange> List() const {
    std::vector<PolicyChange> changes;
    for (const auto& [first, first_id, ids] : kinds_) {
      std::string text = first.what;
      if (!first.detail.empty()) absl::StrAppend(&text, " (", first.detail, ")");
      if (const size_t more = ids.size() - 1; more > 0)
        absl::StrAppend(&text, "; likewise ", more, more == 1 ? " more case" : " more cases");
      PolicyChange& change = changes.emplace_back();
      change.set_case_id(first_id);
      change.set_description(text);
      change.set_loosens(true);
    }
    return changes;
  }

 private:
  struct Kind {
    Weakening first;
    std::string first_id;
    std::set<std::string> ids;
  };

  std::vector<Kind> kinds_;
};

void ReviewDevice(const OpChecks::Device& base, const OpChecks::Device& head, Findings& findings) {
  // A case is reported for the first use that it loses, and not again for those that follow.
  std::set<std::string> lost;
  for (const auto& [use, loss] : kLostUses) {
    const CasesById before = CasesWith(base, use), after = CasesWith(head, use);
    CasesById added = after;
    std::erase_if(added, [&](const auto& entry) { return before.contains(entry.first); });
    for (const auto& [id, old_case] : before) {
      // The full tier holds every case of a GPU, and the uses before it have seen to the others.
      if (use == CaseChecks::IN_FULL_TIER &&
          (HasUse(*old_case, CaseChecks::TESTED_ON_GPU) || HasUse(*old_case, CaseChecks::TIMED))) {
        continue;
      }
      const CaseChecks* new_case =
          after.contains(id) ? after.at(id) : TakeSuccessor(*old_case, use, added);
      if (new_case == nullptr) {
        if (lost.insert(id).second) findings.Add(id, {loss});
        continue;
      }
      for (const Weakening& weakening : FindWeakenings(*old_case, *new_case, use))
        findings.Add(new_case->id(), weakening);
    }
  }
}

}  // namespace

std::vector<PolicyChange> ListWeakenedChecks(const OpChecks& base, const OpChecks& head) {
  Findings findings;
  for (const OpChecks::Device& device : base.devices())
    ReviewDevice(device, ChecksOn(head, device.key()), findings);
  return findings.List();
}

}  // namespace kernelgate::perf_gates
