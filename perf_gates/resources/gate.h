// The resource gate, and the update of its baselines. Both print, and return an exit code.
#ifndef KERNELGATE_PERF_GATES_RESOURCES_GATE_H_
#define KERNELGATE_PERF_GATES_RESOURCES_GATE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/common/command_line.h"
#include "kernelgate/perf_gates/resources/survey.h"

namespace kernelgate::perf_gates {

struct ResourceGateOptions {
  bool require_thresholds = false;
  bool list = false;

  void AddTo(Command& command);
};

int GateResources(const std::vector<CompiledSource>& sources, const ResourceGateOptions& options);

struct ResourceUpdateOptions {
  // Accepts worse figures or another compiler, and is stored with them.
  std::string reason = "";
  bool dry_run = false;
};

// If anything is refused, nothing is written.
absl::StatusOr<int> UpdateResources(std::vector<CompiledSource> sources,
                                    const ResourceUpdateOptions& options);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RESOURCES_GATE_H_
