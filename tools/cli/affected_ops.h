// Asks Bazel which ops a change can affect.

#ifndef KERNELGATE_TOOLS_CLI_AFFECTED_OPS_H_
#define KERNELGATE_TOOLS_CLI_AFFECTED_OPS_H_

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/tools/cli/bazel.h"

namespace kernelgate::perf_gates {

// The labels of the ops under a target pattern.
absl::StatusOr<Words> FindOps(const Bazel& bazel, const std::string& pattern);

// "//ops/gemm:gemm" gives "gemm".
std::set<std::string> OpNames(const Words& labels);

// Those of `ops` that depend, themselves or through their tests, on any of `changed`, which are
// paths in `workspace`.
absl::StatusOr<Words> AffectedOps(const Bazel& bazel, const std::string& workspace,
                                  const std::string& pattern, const Words& ops,
                                  const Words& changed);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_CLI_AFFECTED_OPS_H_
