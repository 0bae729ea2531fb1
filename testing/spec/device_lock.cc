#include "kernelgate/testing/spec/device_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace kernelgate::testing {
namespace {

[[noreturn]] void ThrowLockError(const std::string& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          "cannot lock " + path + " (set KERNELGATE_LOCK_DIR to a shared folder)");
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

DeviceLock DeviceLock::LockFile(const std::string& path, int operation) {
  DeviceLock lock(OpenOrCreate(path));
  if (lock.descriptor_ < 0) ThrowLockError(path);
  if (flock(lock.descriptor_, operation | LOCK_NB) == 0) return lock;
  std::fprintf(stderr, "kernelgate: waiting for the device, which is in use (%s)\n", path.c_str());
  while (flock(lock.descriptor_, operation) != 0) {
    if (errno != EINTR) ThrowLockError(path);
  }
  return lock;
}

DeviceLock DeviceLock::Acquire(const std::string& unit_id, Mode mode) {
  const char* folder = std::getenv("KERNELGATE_LOCK_DIR");
  std::string name = unit_id;
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return !std::isalnum(c); }, '-');
  const std::string stem =
      (folder != nullptr && *folder != '\0' ? folder : "/dev/shm") + ("/kernelgate-" + name);
  // A process holds this while it waits, so that a stream of tests cannot starve a timed run.
  const DeviceLock queue = LockFile(stem + ".queue", LOCK_EX);
  return LockFile(stem + ".lock", mode == Mode::kShared ? LOCK_SH : LOCK_EX);
}

DeviceLock::~DeviceLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace kernelgate::testing
