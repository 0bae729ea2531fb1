// The part of launch.h that each back end supplies.

#ifndef KERNELGATE_RUNTIME_LAUNCH_TARGET_H_
#define KERNELGATE_RUNTIME_LAUNCH_TARGET_H_

#include <optional>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::runtime {

// Of the current device, whose ordinal this is. Empty if the runtime cannot tell.
std::optional<LaunchTarget> QueryLaunchTarget(int ordinal);

}  // namespace kernelgate::runtime

#endif  // KERNELGATE_RUNTIME_LAUNCH_TARGET_H_
