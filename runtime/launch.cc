#include "kernelgate/runtime/launch.h"

#include <hip/hip_runtime_api.h>

#include <map>
#include <optional>

#include "kernelgate/runtime/launch_target.h"

namespace kernelgate {

LaunchStatus LastLaunchStatus() {
  const hipError_t error = hipGetLastError();
  if (error == hipSuccess) return LaunchStatus::Ok();
  return {LaunchStatus::kRuntimeError, hipGetErrorString(error)};
}

const LaunchTarget& CurrentLaunchTarget() {
  // Lets a launcher get as far as its launch, which fails with the runtime's own reason.
  static constexpr LaunchTarget kNoDevice = {
      .wave_size = 32, .compute_units = 1, .max_shared_bytes = 48 << 10};
  thread_local std::map<int, LaunchTarget> targets;
  int ordinal = 0;
  if (hipGetDevice(&ordinal) != hipSuccess) return kNoDevice;
  if (const auto found = targets.find(ordinal); found != targets.end()) return found->second;
  const std::optional<LaunchTarget> target = runtime::QueryLaunchTarget(ordinal);
  if (!target) return kNoDevice;
  return targets[ordinal] = *target;
}

}  // namespace kernelgate
