#include "kernelgate/testing/spec/selection.h"

#include <set>
#include <stdexcept>
#include <utility>

#include "kernelgate/common/file_io.h"
#include "kernelgate/common/string_util.h"
#include "kernelgate/testing/spec/suites.h"

namespace kernelgate::testing {
namespace {

std::vector<std::string> ReadCaseIds(const std::string& path) {
  if (path.empty()) return {};
  std::vector<std::string> ids = SplitWords(ReadFileOrThrow(path), " \t\r\n");
  if (ids.empty()) throw std::invalid_argument(path + " lists no case");
  return ids;
}

}  // namespace

std::vector<SelectedOp> Select(const std::vector<OpSpec>& ops, const Selection& selection,
                               bool emulated,
                               const std::function<std::vector<Case>(const OpSpec&)>& candidates) {
  std::vector<SelectedOp> selected;
  for (const OpSpec* op : FindOps(ops, selection.ops)) {
    selected.push_back(
        {op, candidates ? candidates(*op) : PerfCases(*op, emulated, selection.tier())});
  }
  std::set<std::string> ids;
  for (const Case& each : SelectCases(SelectSuites(AllCases(selected), selection.suites, emulated),
                                      selection.globs, ReadCaseIds(selection.cases_file))) {
    ids.insert(each.id);
  }
  for (SelectedOp& each : selected) {
    // Cases go to the shards round-robin, from a start that differs between ops. No filter changes
    // which shard a case is in.
    auto turn = each.op - ops.data();
    each.whole = true;
    for (Case& candidate : std::exchange(each.cases, {})) {
      if (turn++ % selection.shards == selection.shard - 1 && ids.contains(candidate.id)) {
        each.cases.push_back(std::move(candidate));
      } else if (!candidate.peer) {
        each.whole = false;
      }
    }
  }
  std::erase_if(selected, [](const SelectedOp& each) { return each.cases.empty(); });
  return selected;
}

std::vector<Case> AllCases(const std::vector<SelectedOp>& ops) {
  std::vector<Case> cases;
  for (const SelectedOp& op : ops) cases.insert(cases.end(), op.cases.begin(), op.cases.end());
  return cases;
}

}  // namespace kernelgate::testing
