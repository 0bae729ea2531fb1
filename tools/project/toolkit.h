// Finds a GPU toolkit and compiles a kernel with it, by the scripts that Bazel and CMake run.

#ifndef KERNELGATE_TOOLS_PROJECT_TOOLKIT_H_
#define KERNELGATE_TOOLS_PROJECT_TOOLKIT_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate::perf_gates {

struct Toolkit {
  std::string backend = "";
  std::string compiler = "";
  Words flags = {};
  // A build with default settings compiles for these.
  Words architectures = {};
  // It names a GPU of the host that the compiler does not know, if there is one.
  std::string warning = "";
};

// The error is kNotFound if the host has no toolkit. Otherwise it says what the toolkit lacks.
absl::StatusOr<Toolkit> FindToolkit(const std::string& backend);

// The error holds the compiler's first complaint.
absl::Status CompileKernel(const Toolkit& toolkit, const std::string& host_compiler);

// Makes the builds that this process starts suit other hosts' GPUs too, unless the user has chosen.
void BuildForOtherHosts();

// The scripts of build_defs/ and our LICENSE, by name. The build generates its definition.
std::map<std::string, std::string> BuildScripts();
absl::StatusOr<TemporaryDirectory> UnpackBuildScripts();
absl::StatusOr<ProcessResult> RunBuildScript(const TemporaryDirectory& scripts, const char* name,
                                             const Words& arguments);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_TOOLKIT_H_
