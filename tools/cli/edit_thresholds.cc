#include "kernelgate/tools/cli/edit_thresholds.h"

#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/policy/edits.h"

namespace kernelgate::perf_gates {

void EditFlags::AddTo(Command& command) {
  command.Text("--thresholds", "DIR", thresholds,
               "The folder of <device>/<op>.textproto; by default the bundle's or the workspace's");
  command.Switch("--dry-run", dry_run, "Show the changes and write nothing");
}

absl::Status SaveThresholds(const std::vector<DeviceThresholds>& devices, const EditFlags& flags) {
  KG_ASSIGN_OR_RETURN(const std::vector<FileEdit> edits, PlanEdits(devices));
  return ApplyAndPrintEdits(flags.thresholds, edits, flags.dry_run);
}

}  // namespace kernelgate::perf_gates
