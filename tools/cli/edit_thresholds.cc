#include "kernelgate/tools/cli/edit_thresholds.h"

#include <cstdio>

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
  if (edits.empty()) {
    std::puts("no file changes");
  } else if (flags.dry_run) {
    std::printf("%sdry run: nothing was written\n", MakePatch(flags.thresholds, edits).c_str());
  } else {
    KG_RETURN_IF_ERROR(ApplyEdits(flags.thresholds, edits));
    for (const FileEdit& edit : edits) {
      std::printf("%s %s/%s\n", edit.after.empty() ? "removed" : "wrote", flags.thresholds.c_str(),
                  edit.path.c_str());
    }
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::perf_gates
