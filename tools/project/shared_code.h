// Finds code that a command in a commit's copy takes from the working tree, or from an install of
// it. Both sides of a gate would then run that same code, and find no change.

#ifndef KERNELGATE_TOOLS_PROJECT_SHARED_CODE_H_
#define KERNELGATE_TOOLS_PROJECT_SHARED_CODE_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/runner/program.h"

namespace kernelgate::perf_gates {

// With two sides, the other one is watched for code from this one too.
enum class Watch { kOneWay, kBothWays };

// Opens the program, and refuses it if any process that it starts, however indirectly, loads such
// code. It runs in `copy`, and `original` is the other side's folder.
absl::StatusOr<Program> OpenWithOwnCode(const Words& command, const std::string& original,
                                        const std::string& copy, const ProgramOptions& options,
                                        Watch watch);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_SHARED_CODE_H_
