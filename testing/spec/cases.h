// From an op's name=value words to its cases, each with one id.

#ifndef KERNELGATE_TESTING_SPEC_CASES_H_
#define KERNELGATE_TESTING_SPEC_CASES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/testing/spec/op_spec.h"

namespace kernelgate::testing {

// `presubmit` is the cases that stored thresholds gate; `full` adds those of Op::Full.
enum class Tier { kPresubmit, kFull };

struct Case {
  const OpSpec* op = nullptr;
  // The test's name, the benchmark's name and the threshold's key.
  std::string id;
  Params params;
  Cache cache = Cache::kCold;
  bool peer = false;
  // In the full tier, and not in the presubmit tier of the device.
  bool full_only = false;
};

// The ops with these names, or all if none is named. Fails on an unknown name or a faulty op.
absl::StatusOr<std::vector<const OpSpec*>> FindOps(const std::vector<OpSpec>& ops,
                                                   const std::vector<std::string>& names);

// Every combination of `words`, each "name=value,value". Variants vary fastest.
absl::StatusOr<std::vector<Case>> ExpandCases(const OpSpec& op,
                                              const std::vector<std::string>& words, Cache cache);

// The cases that an op declares for a GPU or for the emulator, in order, without repeats.
absl::StatusOr<std::vector<Case>> TestCases(const OpSpec& op, bool emulated,
                                            Tier tier = Tier::kPresubmit);
absl::StatusOr<std::vector<Case>> PerfCases(const OpSpec& op, bool emulated,
                                            Tier tier = Tier::kPresubmit);

// Each problem of `cases` once with each of these variants or peers.
absl::StatusOr<std::vector<Case>> WithVariants(const std::vector<Case>& cases,
                                               const std::vector<std::string>& variants);

// The cases that match a glob or equal an id; all if neither is given. One that selects nothing is
// an error.
absl::StatusOr<std::vector<Case>> SelectCases(std::vector<Case> cases,
                                              const std::vector<std::string>& globs,
                                              const std::vector<std::string>& ids = {});

std::string ToString(const Params::Value& value);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_CASES_H_
