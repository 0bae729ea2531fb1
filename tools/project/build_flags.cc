#include "kernelgate/tools/project/build_flags.h"

#include <algorithm>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/tools/project/gpus.h"

namespace kernelgate::perf_gates {
namespace {

Words Backends() { return {"cuda", "rocm", "emu", "sim"}; }

Words Prefixed(const char* prefix, Words words) {
  std::erase(words, "");
  for (std::string& word : words) word.insert(0, prefix);
  return words;
}

}  // namespace

void BuildFlags::AddTo(Command& command) {
  command.OneOf("--backend", Backends(), backend, "The back end to build for");
  command.List("--config", "NAME", configs,
               "A Bazel config; cuda, rocm, emu and sim name a back end");
  command.List("--bazel-flag", "FLAG", bazel_flags, "Another flag for Bazel; may be repeated");
  command.Switch("--cmake", cmake, "Build the CMake project in this folder");
  command.List("--cmake-flag", "FLAG", cmake_flags, "A flag to configure it with; may be repeated");
}

void BuildFlags::AddTargetsTo(Command& command) {
  command.List("--targets", "PATTERN", targets,
               "Where Bazel finds the ops and their profiler (//...); may be repeated");
}

void BuildFlags::AddBuildDirTo(Command& command) {
  command.Text("--build-dir", "DIR", build_dir, "Use this CMake build, as it is configured");
}

bool BuildFlags::HasConfig(const std::string& name) const {
  return std::ranges::count(ForBazel(), "--config=" + name) > 0;
}

std::string BuildFlags::NamedBackend() const {
  std::string named;
  for (const std::string& flag : Concatenate({cmake_flags, ForBazel()})) {
    for (const std::string& name : Backends()) {
      if (flag == "--config=" + name || flag.ends_with("build_defs:backend=" + name) ||
          flag == "-DKERNELGATE_BACKEND=" + name) {
        named = name;
      }
    }
  }
  return named;
}

absl::Status BuildFlags::ChooseBackend() {
  backend = NamedBackend();
  if (!backend.empty()) return absl::OkStatus();
  const auto nvidia = FindNvidiaGpus();
  const char* found = nvidia.ok() && !nvidia->empty() ? "cuda"
                      : !FindAmdGpus().empty()        ? "rocm"
                                                      : nullptr;
  if (found == nullptr || HasConfig("ci")) {
    return absl::FailedPreconditionError(absl::StrCat(
        HasConfig("ci") ? "--config=ci never picks a back end" : "found no GPU",
        ": give --backend=cuda or --backend=rocm, or --backend=emu for the emulator's counts"));
  }
  std::fprintf(stderr, "kernelgate: found a GPU, so the back end is --backend=%s\n", found);
  backend = found;
  return absl::OkStatus();
}

Words BuildFlags::ForBazel() const {
  return Concatenate(
      {Prefixed("--config=", configs), bazel_flags,
       Prefixed("--@kernelgate//build_defs:backend=", {backend}),
       Prefixed("--@kernelgate//build_defs:chosen_ops=", {absl::StrJoin(only_ops, ",")})});
}

Words BuildFlags::ForKernelgate() const {
  return Concatenate({Prefixed("--backend=", {backend}), Prefixed("--config=", configs),
                      Prefixed("--bazel-flag=", bazel_flags), Prefixed("--targets=", targets),
                      cmake ? Words{"--cmake"} : Words(), Prefixed("--cmake-flag=", cmake_flags),
                      Prefixed("--build-dir=", {build_dir})});
}

}  // namespace kernelgate::perf_gates
