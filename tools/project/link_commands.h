// Reads link commands from what Bazel and CMake say about a build.
#ifndef KERNELGATE_TOOLS_PROJECT_LINK_COMMANDS_H_
#define KERNELGATE_TOOLS_PROJECT_LINK_COMMANDS_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate::perf_gates {

// By a target's name, without its package.
using CommandsByTarget = std::map<std::string, Words>;

// From `bazel aquery --output=jsonproto`.
absl::StatusOr<CommandsByTarget> ParseActionQuery(const std::string& json);

// Makes CMake's file API describe `build_folder` when it is next configured.
absl::Status AskForCMakeLinks(const std::string& build_folder);
// Of the programs that have no code but their libraries'. Files have absolute paths.
absl::StatusOr<CommandsByTarget> ReadCMakeLinks(const std::string& build_folder);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_LINK_COMMANDS_H_
