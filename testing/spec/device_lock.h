// Keeps every other kernelgate process off a GPU or CPU while it is being timed, whichever build
// system, checkout or user started them. The kernel frees the lock when its holder dies.

#ifndef KERNELGATE_TESTING_SPEC_DEVICE_LOCK_H_
#define KERNELGATE_TESTING_SPEC_DEVICE_LOCK_H_

#include <string>
#include <utility>

namespace kernelgate::testing {

class DeviceLock {
 public:
  // Correctness tests share a device; a timed run has it alone.
  enum class Mode { kShared, kExclusive };

  // Waits for as long as it takes, and says so. The files are in $KERNELGATE_LOCK_DIR, or else in
  // /dev/shm, which Bazel's sandbox shares with the host; its /tmp is private. Throws
  // std::system_error if they cannot be locked.
  static DeviceLock Acquire(const std::string& unit_id, Mode mode);

  DeviceLock(DeviceLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~DeviceLock();

 private:
  explicit DeviceLock(int descriptor) : descriptor_(descriptor) {}
  static DeviceLock LockFile(const std::string& path, int operation);

  int descriptor_;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_DEVICE_LOCK_H_
