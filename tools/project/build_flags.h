// How a command tells Bazel or CMake to build.
#ifndef KERNELGATE_TOOLS_PROJECT_BUILD_FLAGS_H_
#define KERNELGATE_TOOLS_PROJECT_BUILD_FLAGS_H_

#include <string>

#include "absl/status/status.h"
#include "kernelgate/common/command_line.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate::perf_gates {

struct BuildFlags {
  std::string backend = "";
  Words configs = {};
  Words bazel_flags = {};
  Words targets = {};  // Bazel's patterns for where the ops are
  bool cmake = false;
  Words cmake_flags = {};
  std::string build_dir = "";  // a CMake build that the user has configured
  Words only_ops = {};         // no other is built; none means all

  void AddTo(Command& command);
  // Not every command has a use for these.
  void AddTargetsTo(Command& command);
  void AddBuildDirTo(Command& command);

  bool AsksForCMake() const { return cmake || !cmake_flags.empty() || !build_dir.empty(); }
  bool HasConfig(const std::string& name) const;
  // By any of the flags; empty if none names one.
  std::string NamedBackend() const;
  // Sets `backend`. A GPU may be found, but the emulator must be asked for: counts are a much
  // weaker gate.
  absl::Status ChooseBackend();

  Words ForBazel() const;
  Words ForKernelgate() const;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_BUILD_FLAGS_H_
