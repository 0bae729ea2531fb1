#include "kernelgate/testing/device/session.h"

#include <malloc.h>

#include <cstdlib>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/runtime/call_watch.h"

namespace kernelgate::testing {
namespace {

// Every large case needs tens of megabytes for its samples. If that memory came fresh from the
// system each time, its page faults would keep one thread busy while the others wait.
void KeepFreedHostMemory() {
#if defined(__GLIBC__)
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

// Where a launcher's host buffers lie in their pages can change its time by a tenth. Left alone,
// that is the same in every process of one build, and would pass for a difference between builds.
void ShiftHeapAtRandom() {
  [[maybe_unused]] static void* const volatile padding =
      std::malloc((1 << 20) + std::random_device()() % 4096);
}

}  // namespace

absl::StatusOr<std::vector<runtime::DeviceInfo>> ChooseDevices(
    std::vector<runtime::DeviceInfo> devices, const std::string& wanted) {
  if (wanted.empty() && !devices.empty()) {
    if (!devices.front().emulated) devices.resize(1);
    return devices;
  }
  std::vector<std::string> present;
  for (const runtime::DeviceInfo& device : devices) {
    if (wanted == device.key || wanted == absl::StrCat(device.ordinal)) {
      return std::vector<runtime::DeviceInfo>{device};
    }
    present.push_back(absl::StrCat(device.ordinal, " (", device.key, ")"));
  }
  return absl::NotFoundError(absl::StrCat(
      "there is no device '", wanted, "' here; the devices are ", absl::StrJoin(present, ", ")));
}

absl::StatusOr<std::vector<runtime::DeviceInfo>> ChooseDevices(const std::string& wanted) {
  KG_ASSIGN_OR_RETURN(std::vector<runtime::DeviceInfo> devices, runtime::ListDevices());
  return ChooseDevices(std::move(devices), wanted);
}

Session::Session(runtime::DeviceInfo device, SessionOptions options,
                 std::function<void(const std::string&)> on_hang)
    : device_(std::move(device)),
      options_(std::move(options)),
      watchdog_(options_.timeout_seconds, std::move(on_hang)) {}

absl::StatusOr<std::unique_ptr<Session>> Session::Open(
    runtime::DeviceInfo device, DeviceLock::Mode mode, SessionOptions options,
    std::function<void(const std::string&)> on_hang) {
  std::unique_ptr<Session> session(
      new Session(std::move(device), std::move(options), std::move(on_hang)));
  // Each process has an emulator of its own.
  if (!session->device_.emulated) {
    KG_ASSIGN_OR_RETURN(DeviceLock lock,
                        KG_CATCH(DeviceLock::Acquire(session->device_.unit_id, mode)));
    session->lock_.emplace(std::move(lock));
    if (session->options_.tunes_heap) {
      KeepFreedHostMemory();
      ShiftHeapAtRandom();
    }
  }
  KG_RETURN_IF_ERROR(runtime::UseDevice(session->device_));
  if (session->options_.stream) return session;
  KG_ASSIGN_OR_RETURN(session->stream_, runtime::CreateStream());
  return session;
}

absl::Status Session::Run(const std::string& case_id, const std::function<absl::Status()>& queue) {
  return watchdog_.Watch(case_id, [&] {
    runtime::TakeUnbuiltBranch();
    absl::Status queued;
    try {
      queued = queue();
    } catch (const runtime::UnbuiltBranch& branch) {
      queued = absl::UnimplementedError(branch.what());
    }
    const absl::Status finished = runtime::Synchronize(stream());
    if (const std::string branch = runtime::TakeUnbuiltBranch(); !branch.empty()) {
      unbuilt_branch_ = branch;
      // The next launch must not be blamed for it.
      static_cast<void>(LastLaunchStatus());
      return absl::UnimplementedError(branch);
    }
    if (finished.ok()) return queued;
    lost_ = !device_.emulated;
    return finished;
  });
}

}  // namespace kernelgate::testing
