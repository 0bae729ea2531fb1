// Sees which files other processes use, as strace does, so whatever their environment is.

#ifndef KERNELGATE_TOOLS_PROJECT_OPENED_FILES_H_
#define KERNELGATE_TOOLS_PROJECT_OPENED_FILES_H_

#include <set>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace kernelgate::perf_gates {

// These are absolute paths, which may go through links.
struct OpenedFiles {
  std::set<std::string> opened;
  std::set<std::string> executed;
  // A process can have only one tracer, so such a call has failed.
  bool called_ptrace = false;
};

// Covers the processes that `work` starts on this thread, and theirs, until it returns. A setuid
// program such as sudo is left alone, as it would lose its rights, and LeakSanitizer is turned off.
// The error is Unavailable if the host does not allow ptrace.
absl::StatusOr<OpenedFiles> WatchOpenedFiles(absl::FunctionRef<void()> work);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_OPENED_FILES_H_
