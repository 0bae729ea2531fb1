// Pairs what was compiled with its baselines.
#ifndef KERNELGATE_PERF_GATES_RESOURCES_SURVEY_H_
#define KERNELGATE_PERF_GATES_RESOURCES_SURVEY_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/resources.pb.h"

namespace kernelgate::perf_gates {

// One source file on one architecture.
struct CompiledSource {
  std::string architecture;
  Resources now;
  // Its baseline: the thresholds folder, the path under it, and the text, empty if there is none.
  std::string folder;
  std::string path;
  std::string text = "";
  Resources stored = {};
  std::string update_command = "";
  std::string accept_command = "";

  std::string File() const { return folder + "/" + path; }
  // Reads `text` and `stored` afresh.
  absl::Status LoadBaseline();
  std::string Title() const;
  bool Comparable() const { return text.empty() || stored.compiler() == now.compiler(); }
  // Says what the two compilers are.
  std::string WhyNotComparable() const;
};

// Each source once, however many ops share it. One with no kernels and no baseline is left out,
// unless its architecture is not gated.
absl::StatusOr<std::vector<CompiledSource>> Survey(const std::vector<DeviceObjects>& lists);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RESOURCES_SURVEY_H_
