// Chooses the cases that a command line asks for.

#ifndef KERNELGATE_TESTING_SPEC_SELECTION_H_
#define KERNELGATE_TESTING_SPEC_SELECTION_H_

#include <functional>
#include <string>
#include <vector>

#include "kernelgate/testing/spec/cases.h"

namespace kernelgate::testing {

// Holds the flags --op, --suite, --case, --cases-file, --tier and --shard. An empty field selects
// every case.
struct Selection {
  Tier tier() const { return tier_name == "full" ? Tier::kFull : Tier::kPresubmit; }

  std::vector<std::string> ops = {};
  std::vector<std::string> suites = {};
  std::vector<std::string> globs = {};
  std::string cases_file = {};
  std::string tier_name = {};
  // Shards are counted from 1.
  int shard = 1;
  int shards = 1;
};

struct SelectedOp {
  const OpSpec* op;
  std::vector<Case> cases;
  // Whether no case was left out, except a peer's.
  bool whole = false;
};

// Returns the ops that have a selected case. An op's cases are chosen from `candidates(op)`, or by
// default from its timed cases. Throws if a name, a glob or an id matches nothing.
std::vector<SelectedOp> Select(
    const std::vector<OpSpec>& ops, const Selection& selection, bool emulated,
    const std::function<std::vector<Case>(const OpSpec&)>& candidates = nullptr);

std::vector<Case> AllCases(const std::vector<SelectedOp>& ops);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_SELECTION_H_
