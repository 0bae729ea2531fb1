// Finds Python code that a command in a commit's copy takes from the working tree, or from an
// install of it. Both sides of a gate would then run that same code, and find no change.

#ifndef KERNELGATE_TOOLS_PROJECT_PYTHON_IMPORTS_H_
#define KERNELGATE_TOOLS_PROJECT_PYTHON_IMPORTS_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/runner/program.h"

namespace kernelgate::perf_gates {

// Opens the program, and refuses it if any Python that it starts, however indirectly, imports such
// code. Both folders are real paths.
absl::StatusOr<Program> OpenWatchingImports(const Words& command, const std::string& original,
                                            const std::string& copy, ProgramOptions options);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_PYTHON_IMPORTS_H_
