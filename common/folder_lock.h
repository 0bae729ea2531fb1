// Lets one process at a time read, change and write back the files under some folders.

#ifndef KERNELGATE_COMMON_FOLDER_LOCK_H_
#define KERNELGATE_COMMON_FOLDER_LOCK_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kernelgate {

// It is an flock on each folder itself, so it makes no file, and it ends with its process.
class FolderLock {
 public:
  // Waits for other holders, or (kCancelled) for an interrupt. A missing folder is made if `create`
  // is set, and is left out otherwise.
  static absl::StatusOr<FolderLock> Take(const std::vector<std::string>& folders, bool create);
  FolderLock(FolderLock&&) = default;
  ~FolderLock();

 private:
  FolderLock() = default;

  std::vector<int> descriptors_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_FOLDER_LOCK_H_
