#include "kernelgate/common/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>

#include "absl/time/clock.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;

constexpr absl::Duration kPause = absl::Milliseconds(10);
constexpr int kSilentPauses = 50;

absl::Status CannotLock(const std::string& folder, int error) {
  return absl::ErrnoToStatus(error, folder + ": cannot lock");
}

}  // namespace

absl::StatusOr<FolderLock> FolderLock::Take(const std::vector<std::string>& folders, bool create) {
  // Every process takes each folder once and in the same order, so none can deadlock.
  std::set<std::string> paths;
  for (const std::string& folder : folders) {
    std::error_code error;
    if (create) fs::create_directories(folder, error);
    if (!error && fs::exists(folder, error)) paths.insert(fs::canonical(folder, error));
    if (error) return CannotLock(folder, error.value());
  }
  FolderLock lock;
  for (const std::string& path : paths) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return CannotLock(path, errno);
    lock.descriptors_.push_back(descriptor);
    // A blocking call would be restarted after an interrupt that was caught.
    for (int pauses = 0; flock(descriptor, LOCK_EX | LOCK_NB) != 0; ++pauses) {
      if (errno != EWOULDBLOCK) return CannotLock(path, errno);
      if (CaughtInterrupt() != 0) return absl::CancelledError("interrupted");
      if (pauses == kSilentPauses)
        std::fprintf(stderr, "kernelgate: waiting for another edit of %s\n", path.c_str());
      absl::SleepFor(kPause);
    }
  }
  return lock;
}

FolderLock::~FolderLock() {
  for (const int descriptor : descriptors_) close(descriptor);
}

}  // namespace kernelgate
