// A fleet's jobs, in the terms of the engines that run them.

#ifndef KERNELGATE_PERF_GATES_FLEET_ENGINES_H_
#define KERNELGATE_PERF_GATES_FLEET_ENGINES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/fleet.pb.h"

namespace kernelgate::perf_gates {

// One line of JSON, for `strategy.matrix`.
absl::StatusOr<std::string> GithubMatrix(const Fleet& fleet);

struct SlurmRun {
  // Paths that the nodes can reach too.
  std::string kernelgate;
  std::string fleet_file;
  std::string out;
  // What follows "--" in `kernelgate fleet run`.
  std::vector<std::string> gate;
  std::vector<std::string> merge_flags;
};

// A shell script that submits an array and a merge for each machine type, then waits for the merge
// of them all and exits with its verdict.
std::string SlurmScript(const Fleet& fleet, const SlurmRun& run);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_FLEET_ENGINES_H_
