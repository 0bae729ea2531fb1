#include "kernelgate/testing/spec/suites.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::testing {
namespace {

absl::StatusOr<std::set<std::string>> IdsIn(const OpSpec& op,
                                            const std::vector<std::string>& suites) {
  std::set<std::string> ids;
  for (const CaseSpec& spec : op.cases) {
    if (!spec.suite || std::ranges::count(suites, *spec.suite) == 0) continue;
    KG_ASSIGN_OR_RETURN(
        const std::vector<Case> cases,
        ExpandCases(op, absl::StrSplit(spec.text, ' ', absl::SkipEmpty()), spec.cache));
    for (const Case& each : cases) ids.insert(each.id);
  }
  return ids;
}

absl::Status NoCaseIn(const std::string& suite) {
  std::set<std::string> known;
  for (const OpSpec& op : RegisteredOps()) known.merge(SuitesOf(op));
  if (known.contains(suite)) {
    return absl::NotFoundError("the chosen ops have no case in the suite " + suite);
  }
  return absl::NotFoundError(absl::StrCat("unknown suite '", suite, "'; ",
                                          known.empty() ? "no op calls Suite" : "the suites are ",
                                          absl::StrJoin(known, ", ")));
}

}  // namespace

std::set<std::string> SuitesOf(const OpSpec& op) {
  std::set<std::string> suites;
  for (const CaseSpec& spec : op.cases) {
    if (spec.suite) suites.insert(*spec.suite);
  }
  return suites;
}

absl::StatusOr<std::vector<Case>> InSuites(std::vector<Case> cases,
                                           const std::vector<std::string>& suites, bool emulated) {
  if (suites.empty()) return cases;
  std::map<const OpSpec*, std::set<std::string>> ids;
  for (const Case& each : cases) {
    if (ids.contains(each.op)) continue;
    KG_ASSIGN_OR_RETURN(ids[each.op], IdsIn(*each.op, suites));
  }
  std::erase_if(cases, [&](const Case& each) {
    const std::set<std::string>& own = ids.at(each.op);
    return emulated && !each.full_only ? own.empty() : !own.contains(each.id);
  });
  return cases;
}

absl::StatusOr<std::vector<Case>> SelectSuites(std::vector<Case> cases,
                                               const std::vector<std::string>& suites,
                                               bool emulated) {
  KG_ASSIGN_OR_RETURN(cases, InSuites(std::move(cases), suites, emulated));
  for (const std::string& suite : suites) {
    KG_ASSIGN_OR_RETURN(const std::vector<Case> own, InSuites(cases, {suite}, emulated));
    if (own.empty()) return NoCaseIn(suite);
  }
  return cases;
}

}  // namespace kernelgate::testing
