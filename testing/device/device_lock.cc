#include "kernelgate/testing/device/device_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::testing {
namespace {

absl::Status LockError(const std::string& path) {
  return absl::UnavailableError(absl::StrCat("cannot lock ", path, ": ", std::strerror(errno),
                                             "; set KERNELGATE_LOCK_DIR to a shared folder"));
}

int OpenOrCreate(const std::string& path) {
  // Linux refuses O_CREAT on another user's file in a sticky folder, so that is tried apart.
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW;
  const int created = open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0444);
  if (created < 0) return errno == EEXIST ? open(path.c_str(), kFlags) : -1;
  fchmod(created, 0444);  // whatever the umask
  return created;
}

}  // namespace

absl::StatusOr<DeviceLock> DeviceLock::LockFile(const std::string& path, int operation) {
  DeviceLock lock(OpenOrCreate(path));
  if (lock.descriptor_ < 0) return LockError(path);
  if (flock(lock.descriptor_, operation | LOCK_NB) == 0) return lock;
  std::fprintf(stderr, "kernelgate: waiting for the device, which is in use (%s)\n", path.c_str());
  while (flock(lock.descriptor_, operation) != 0) {
    if (errno != EINTR) return LockError(path);
  }
  return lock;
}

absl::StatusOr<DeviceLock> DeviceLock::Acquire(const std::string& unit_id, Mode mode) {
  const char* folder = std::getenv("KERNELGATE_LOCK_DIR");
  std::string name = unit_id;
  std::replace_if(name.begin(), name.end(), [](char c) { return !absl::ascii_isalnum(c); }, '-');
  const std::string stem = absl::StrCat(folder != nullptr && *folder != '\0' ? folder : "/dev/shm",
                                        "/kernelgate-", name);
  // Held while waiting, so that a stream of sharers cannot starve a timed run.
  KG_ASSIGN_OR_RETURN(const DeviceLock queue, LockFile(stem + ".queue", LOCK_EX));
  return LockFile(stem + ".lock", mode == Mode::kShared ? LOCK_SH : LOCK_EX);
}

DeviceLock::~DeviceLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace kernelgate::testing
