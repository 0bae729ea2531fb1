// A session holds one device for a process, with its lock, its stream and its watchdog.

#ifndef KERNELGATE_TESTING_DEVICE_SESSION_H_
#define KERNELGATE_TESTING_DEVICE_SESSION_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/runtime/device.h"
#include "kernelgate/testing/device/watchdog.h"
#include "kernelgate/testing/spec/device_lock.h"

namespace kernelgate::testing {

struct SessionOptions {
  uint64_t seed = 1;
  // Each tensor has this much poison on each side. With 0, a memory checker sees stray reads too.
  int64_t guard_bytes = 4096;
  double timeout_seconds = 60;
  // This changes malloc for the rest of the process, so a guest in another's must not.
  bool tunes_heap = true;
  // A framework that calls the op lends its own stream, and its allocator for the tensors.
  std::optional<Stream> stream = {};
  std::function<absl::StatusOr<runtime::Memory>(int64_t bytes)> allocate = runtime::Allocate;
};

// Returns the device with this key or ordinal, and fails if there is none. If `wanted` is empty, it
// returns the first GPU, or every emulated device.
absl::StatusOr<std::vector<runtime::DeviceInfo>> ChooseDevices(
    std::vector<runtime::DeviceInfo> devices, const std::string& wanted);
absl::StatusOr<std::vector<runtime::DeviceInfo>> ChooseDevices(const std::string& wanted);

class Session {
 public:
  // Makes `device` the current one.
  static absl::StatusOr<std::unique_ptr<Session>> Open(
      runtime::DeviceInfo device, DeviceLock::Mode mode, SessionOptions options,
      std::function<void(const std::string&)> on_hang = nullptr);

  const runtime::DeviceInfo& device() const { return device_; }
  const SessionOptions& options() const { return options_; }
  Stream stream() const { return options_.stream.value_or(stream_.get()); }

  // Runs `queue`, then waits for the stream, even if `queue` failed. Unimplemented is also the
  // result of reaching a branch that the emulator could not build.
  absl::Status Run(const std::string& case_id, const std::function<absl::Status()>& queue);

  // Describes the last such branch that a run has reached since the last call, if any.
  std::string TakeUnbuiltBranch() { return std::exchange(unbuilt_branch_, ""); }

  // After a fault, a GPU runs nothing more for this process.
  bool lost() const { return lost_; }

 private:
  Session(runtime::DeviceInfo device, SessionOptions options,
          std::function<void(const std::string&)> on_hang);

  runtime::DeviceInfo device_;
  SessionOptions options_;
  std::optional<DeviceLock> lock_;
  runtime::OwnedStream stream_;
  Watchdog watchdog_;
  bool lost_ = false;
  std::string unbuilt_branch_;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_DEVICE_SESSION_H_
