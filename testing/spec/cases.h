// Expands an op's name=value words into cases, each with one id. These functions throw
// std::invalid_argument for a mistake in the words or in the op.

#ifndef KERNELGATE_TESTING_SPEC_CASES_H_
#define KERNELGATE_TESTING_SPEC_CASES_H_

#include <string>
#include <vector>

#include "kernelgate/testing/op_spec.h"

namespace kernelgate::testing {

// `presubmit` is the cases that stored thresholds gate; `full` adds those of Op::Full.
enum class Tier { kPresubmit, kFull };

struct Case {
  const OpSpec* op = nullptr;
  // The id names the test, the benchmark and the threshold.
  std::string id;
  Params params;
  Cache cache = Cache::kCold;
  bool peer = false;
  // Whether the case is in the full tier but not in the device's presubmit tier.
  bool full_only = false;
};

// Returns the ops with these names, or all if none is named, after checking their declarations.
std::vector<const OpSpec*> FindOps(const std::vector<OpSpec>& ops,
                                   const std::vector<std::string>& names);

// Returns every combination of `words`, each "name=value,value". Variants vary fastest.
std::vector<Case> ExpandCases(const OpSpec& op, const std::vector<std::string>& words, Cache cache);

// Return the cases that an op declares for hardware or for the emulator, in order, without repeats.
std::vector<Case> TestCases(const OpSpec& op, bool emulated, Tier tier = Tier::kPresubmit);
std::vector<Case> PerfCases(const OpSpec& op, bool emulated, Tier tier = Tier::kPresubmit);

// Returns each problem of `cases` once with each of these variants or peers.
std::vector<Case> WithVariants(const std::vector<Case>& cases,
                               const std::vector<std::string>& variants);

// Keeps the cases that match a glob or equal an id, or all if neither is given. A glob or an id
// that selects nothing is an error.
std::vector<Case> SelectCases(std::vector<Case> cases, const std::vector<std::string>& globs,
                              const std::vector<std::string>& ids = {});

std::string ToString(const Params::Value& value);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_CASES_H_
