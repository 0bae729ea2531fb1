// The few things that kernelgate asks of git. None touches the working tree, index or HEAD.

#ifndef KERNELGATE_TOOLS_PROJECT_GIT_H_
#define KERNELGATE_TOOLS_PROJECT_GIT_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate::perf_gates {

class Git {
 public:
  // `directory` is in a working tree, and paths are relative to it.
  explicit Git(std::string directory) : directory_(std::move(directory)) {}

  struct Base {
    std::string tip;
    std::string merge_base;
  };
  // Fetches a remote branch that the clone lacks, and history that a shallow clone lacks.
  absl::StatusOr<Base> FindBase(const std::string& name) const;

  // HEAD, with "-dirty" if a tracked file has changed; empty outside a repository.
  std::string Describe() const;
  bool Has(const std::string& commit, const std::string& path) const;

  // Committed, uncommitted and untracked changes since `commit`, deletions included.
  absl::StatusOr<Words> ChangedFiles(const std::string& commit) const;

  // Makes `folder` hold the files that `commit` has under `path`, submodules included. Files that
  // `index` says are there already keep their times, so builds stay incremental.
  absl::Status Export(const std::string& commit, const std::string& path, const std::string& folder,
                      const std::string& index) const;

  // The same for the working tree, with its edits and the untracked files that git does not ignore.
  absl::Status ExportWorkingTree(const std::string& folder, const std::string& index) const;

  // Its output, without the last line end.
  absl::StatusOr<std::string> Run(const Words& arguments, const std::string& index = "") const;

 private:
  std::string directory_;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_GIT_H_
