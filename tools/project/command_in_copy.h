// Runs a command in a commit's copy of the current folder. If it reached back into the working
// tree, it would measure that in place of each commit, and find no change.

#ifndef KERNELGATE_TOOLS_PROJECT_COMMAND_IN_COPY_H_
#define KERNELGATE_TOOLS_PROJECT_COMMAND_IN_COPY_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/runner/program.h"
#include "kernelgate/tools/project/shared_code.h"

namespace kernelgate::perf_gates {

bool IsInCheckout(const std::string& folder = ".");

// Refuses a command with an absolute path into the working tree, and a search path that leads to
// tracked files which no copy has.
absl::Status CheckRunsInAnyCopy(const Words& command);

// Refuses a command with an absolute path into `folder`, which holds each side's copy.
absl::Status CheckStaysOutOf(const std::string& folder, const Words& command);

// Refuses a command or a search path that leads into any of these trees but `original`, as both
// sides would then run that tree's code.
absl::Status CheckUsesNoOtherTree(const Words& trees, const std::string& original,
                                  const Words& command);

// Paths in the environment that lead into the folder `original` lead into `copy` instead. It
// refuses a command that still loads code from `original`.
absl::StatusOr<Program> OpenInCopy(Words command, const std::string& original,
                                   const std::string& copy, ProgramOptions options,
                                   Watch watch = Watch::kOneWay);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_COMMAND_IN_COPY_H_
