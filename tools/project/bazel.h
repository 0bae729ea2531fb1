// Bazel, through the workspace's tools/bazel if it has one.

#ifndef KERNELGATE_TOOLS_PROJECT_BAZEL_H_
#define KERNELGATE_TOOLS_PROJECT_BAZEL_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate::perf_gates {

inline constexpr char kPerfTestSuffix[] = "_perf_test";

class Bazel {
 public:
  // `directory` is in the workspace; relative labels start from it.
  Bazel(const std::string& workspace, std::string directory, Words flags);

  // With the flags, and with Bazel's messages shown.
  absl::StatusOr<ProcessResult> Run(const std::string& verb, const Words& arguments) const;
  absl::Status Build(const Words& targets) const;

  // Both give a line of output for each target. A plain query takes every branch of a select().
  absl::StatusOr<Words> Query(const std::string& expression) const;
  absl::StatusOr<Words> ConfiguredQuery(const std::string& expression, const Words& flags) const;
  // The actions' command lines, as JSON.
  absl::StatusOr<std::string> ActionQuery(const std::string& expression) const;

  absl::StatusOr<std::string> ExecutionRoot() const;
  void Shutdown() const;

 private:
  absl::StatusOr<Words> Ask(Words arguments, const std::string& expression = "") const;

  std::string program_;
  std::string directory_;
  Words flags_;
};

bool IsWorkspace(const std::string& folder);
// Whether it is kernelgate's own, and not one that depends on it.
bool IsOwnWorkspace(const std::string& workspace);

// A query's set("a" "b").
std::string QuerySet(const Words& labels);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_BAZEL_H_
