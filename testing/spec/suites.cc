#include "kernelgate/testing/spec/suites.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "kernelgate/common/string_util.h"

namespace kernelgate::testing {
namespace {

std::set<std::string> IdsIn(const OpSpec& op, const std::vector<std::string>& suites) {
  std::set<std::string> ids;
  for (const CaseSpec& spec : op.cases) {
    if (!spec.suite || std::ranges::count(suites, *spec.suite) == 0) continue;
    for (const Case& each : ExpandCases(op, SplitWords(spec.text), spec.cache)) ids.insert(each.id);
  }
  return ids;
}

std::string WhyNoCaseIsIn(const std::string& suite) {
  std::set<std::string> known;
  for (const OpSpec& op : RegisteredOps()) known.merge(SuitesOf(op));
  if (known.contains(suite)) return "the chosen ops have no case in the suite " + suite;
  return "unknown suite '" + suite + "'; " +
         (known.empty() ? "no op calls Suite" : "the suites are ") +
         JoinStrings({known.begin(), known.end()}, ", ");
}

}  // namespace

std::set<std::string> SuitesOf(const OpSpec& op) {
  std::set<std::string> suites;
  for (const CaseSpec& spec : op.cases) {
    if (spec.suite) suites.insert(*spec.suite);
  }
  return suites;
}

std::vector<Case> InSuites(std::vector<Case> cases, const std::vector<std::string>& suites,
                           bool emulated) {
  if (suites.empty()) return cases;
  std::map<const OpSpec*, std::set<std::string>> ids;
  for (const Case& each : cases) {
    if (!ids.contains(each.op)) ids[each.op] = IdsIn(*each.op, suites);
  }
  std::erase_if(cases, [&](const Case& each) {
    const std::set<std::string>& own = ids.at(each.op);
    return emulated && !each.full_only ? own.empty() : !own.contains(each.id);
  });
  return cases;
}

std::vector<Case> SelectSuites(std::vector<Case> cases, const std::vector<std::string>& suites,
                               bool emulated) {
  cases = InSuites(std::move(cases), suites, emulated);
  for (const std::string& suite : suites) {
    if (InSuites(cases, {suite}, emulated).empty())
      throw std::invalid_argument(WhyNoCaseIsIn(suite));
  }
  return cases;
}

}  // namespace kernelgate::testing
