// What `merge`, `spread` and `fleet` have in common.

#ifndef KERNELGATE_TOOLS_CLI_SHARDS_H_
#define KERNELGATE_TOOLS_CLI_SHARDS_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/common/command_line.h"
#include "kernelgate/perf_gates/fleet/merge.h"
#include "kernelgate/perf_gates/runner/advice.h"
#include "kernelgate/perf_gates/runner/publish.h"
#include "kernelgate/perf_gates/verdict/shard.h"

namespace kernelgate::perf_gates {

// The path of the running program.
std::string Self();

// Whether `gate`, such as {"ab", "old", "new"}, is a command that can be split.
absl::Status CheckGate(const Words& gate);

// The command line that runs one shard of `gate`, with more `flags`, into the folder `out`.
Words ShardCommand(Words gate, const Shard& shard, const std::string& out, const Words& flags = {});

void AddPatchFlag(Command& command, std::string& thresholds);

// Merges the reports at or under `paths`, and publishes the verdict. Returns the exit code.
int PublishMerged(const Words& paths, const ExpectedShards& expected, const std::string& thresholds,
                  const Outputs& outputs);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_CLI_SHARDS_H_
