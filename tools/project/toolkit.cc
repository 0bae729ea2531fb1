#include "kernelgate/tools/project/toolkit.h"

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::perf_gates {
namespace {

// This is find_toolkit.sh's exit code on a host that has none.
constexpr int kNoToolkit = 1;

// It needs a C++20 library, the toolkit's headers and its device libraries.
constexpr char kTrialKernel[] = R"(#include <span>
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
__global__ void Exponentiate(float* x) { x[threadIdx.x] = expf(x[threadIdx.x]); }
void Launch(std::span<float> x) { Exponentiate<<<1, x.size()>>>(x.data()); }
)";

// A compiler's later errors follow from its first.
std::string FirstComplaint(const ProcessResult& result) {
  const Words lines = absl::StrSplit(result.err, '\n', absl::SkipWhitespace());
  for (const std::string& line : lines) {
    if (absl::StrContains(absl::AsciiStrToLower(line), "error")) return line;
  }
  return lines.empty() ? result.Describe() : lines.back();
}

// The builds give clang these, so that it uses the host compiler's C and C++ libraries.
absl::StatusOr<std::string> BuiltInIncludeFolders(const std::string& compiler) {
  KG_ASSIGN_OR_RETURN(
      const ProcessResult result,
      RunProcess({compiler, "-xc++", "-E", "-v", "/dev/null"}, {.timeout = absl::Minutes(1)}));
  if (!result.ok()) return absl::FailedPreconditionError(FirstComplaint(result));
  Words folders;
  for (const auto line : absl::StrSplit(result.err, '\n')) {
    if (!absl::StartsWith(line, " /")) continue;
    const std::string folder =
        std::filesystem::path(std::string(line.substr(1))).lexically_normal();
    if (IsDirectory(folder)) folders.push_back(folder);
  }
  return absl::StrJoin(folders, ":");
}

}  // namespace

absl::StatusOr<TemporaryDirectory> UnpackBuildScripts() {
  absl::StatusOr<TemporaryDirectory> folder = TemporaryDirectory::Create();
  KG_RETURN_IF_ERROR(folder.status());
  for (const auto& [name, text] : BuildScripts()) {
    KG_RETURN_IF_ERROR(WriteFileAtomically(folder->path() + "/" + name, text));
  }
  return folder;
}

absl::StatusOr<ProcessResult> RunBuildScript(const TemporaryDirectory& scripts, const char* name,
                                             const Words& arguments) {
  return RunProcess(Concatenate({{"bash", scripts.path() + "/" + name}, arguments}),
                    {.timeout = absl::Minutes(5)});
}

absl::StatusOr<Toolkit> FindToolkit(const std::string& backend) {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory scripts, UnpackBuildScripts());
  KG_ASSIGN_OR_RETURN(const ProcessResult found,
                      RunBuildScript(scripts, "find_toolkit.sh", {backend}));
  if (found.exit_code == kNoToolkit) return absl::NotFoundError(FirstComplaint(found));
  if (!found.ok()) return absl::FailedPreconditionError(FirstComplaint(found));
  Toolkit toolkit = {.backend = backend};
  for (const auto line : absl::StrSplit(found.out, '\n')) {
    const std::pair<std::string, std::string> entry = absl::StrSplit(line, absl::MaxSplits('=', 1));
    if (entry.first == "compiler") toolkit.compiler = entry.second;
    if (entry.first == "flag") toolkit.flags.push_back(entry.second);
  }
  KG_ASSIGN_OR_RETURN(
      const ProcessResult native,
      RunBuildScript(scripts, "architectures.sh", {backend, toolkit.compiler, "native"}));
  if (!native.ok()) return absl::FailedPreconditionError(FirstComplaint(native));
  toolkit.architectures = absl::StrSplit(native.out, '\n', absl::SkipEmpty());
  if (!native.err.empty()) toolkit.warning = FirstComplaint(native);
  return toolkit;
}

absl::Status CompileKernel(const Toolkit& toolkit, const std::string& host_compiler) {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory scripts, UnpackBuildScripts());
  // In its vendor's own language, the kernel needs none of our headers.
  const std::string source =
      scripts.path() + (toolkit.backend == "cuda" ? "/trial.cu" : "/trial.hip");
  KG_RETURN_IF_ERROR(WriteFileAtomically(source, kTrialKernel));
  KG_ASSIGN_OR_RETURN(const std::string includes, BuiltInIncludeFolders(host_compiler));
  const Words settings = {"backend=" + toolkit.backend,
                          "compiler=" + toolkit.compiler,
                          "host_compiler=" + host_compiler,
                          "host_includes=" + includes,
                          "architectures=" + absl::StrJoin(toolkit.architectures, ","),
                          "source=" + source,
                          "object=" + source + ".o"};
  KG_ASSIGN_OR_RETURN(const ProcessResult result,
                      RunBuildScript(scripts, "compile_device.sh",
                                     Concatenate({settings, {"--", "--"}, toolkit.flags})));
  if (!result.ok()) return absl::FailedPreconditionError(FirstComplaint(result));
  return PathExists(source + ".o") ? absl::OkStatus()
                                   : absl::FailedPreconditionError("it wrote no object file");
}

void BuildForOtherHosts() { setenv("KERNELGATE_ARCHITECTURES", "portable", /*replace=*/0); }

}  // namespace kernelgate::perf_gates
