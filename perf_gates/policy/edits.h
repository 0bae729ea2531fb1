// Changes to threshold files, which are applied in place or left as a patch.

#ifndef KERNELGATE_PERF_GATES_POLICY_EDITS_H_
#define KERNELGATE_PERF_GATES_POLICY_EDITS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"

namespace kernelgate::perf_gates {

// An empty text stands for no file.
struct FileEdit {
  std::string path;  // under the thresholds folder
  std::string before;
  std::string after;
};

// The edits that bring each file's text in line with its `thresholds`. A file with no cases goes.
absl::StatusOr<std::vector<FileEdit>> PlanEdits(const std::vector<DeviceThresholds>& devices);

// Changes all the files or none, also if a write fails or a signal asks the program to end. Hold a
// FolderLock from the reading of the files until this returns. Nothing is written if a file has
// changed all the same, as in an editor.
absl::Status ApplyEdits(const std::string& folder, std::vector<FileEdit> edits);

// A patch for `git apply`, where `folder` is the thresholds folder's path in the repository.
std::string MakePatch(const std::string& folder, const std::vector<FileEdit>& edits);

// Applies the edits and names their files on standard output; in a dry run, prints the patch.
absl::Status ApplyAndPrintEdits(const std::string& folder, const std::vector<FileEdit>& edits,
                                bool dry_run);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_POLICY_EDITS_H_
