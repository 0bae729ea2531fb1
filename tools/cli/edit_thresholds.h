// The last step of every `baseline` command.

#ifndef KERNELGATE_TOOLS_CLI_EDIT_THRESHOLDS_H_
#define KERNELGATE_TOOLS_CLI_EDIT_THRESHOLDS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernelgate/common/command_line.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"

namespace kernelgate::perf_gates {

struct EditFlags {
  std::string thresholds = "";
  bool dry_run = false;

  void AddTo(Command& command);
};

// Writes the files that changed and names them; in a dry run, prints a patch instead. The caller
// has held the folder's FolderLock since before it loaded `devices`.
absl::Status SaveThresholds(const std::vector<DeviceThresholds>& devices, const EditFlags& flags);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_CLI_EDIT_THRESHOLDS_H_
