// Launches the forward and backward passes with wgmma and TMA.
#ifndef KERNELGATE_KERNELS_ATTENTION_HOPPER_LAUNCH_H_
#define KERNELGATE_KERNELS_ATTENTION_HOPPER_LAUNCH_H_

#include <optional>

#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/kernels/attention/backward_plan.h"

namespace kernelgate::kernels::attention::hopper {

// The arguments must be checked and not empty. Returns nothing, and launches nothing, if the device
// or the problem needs the portable kernel.
std::optional<LaunchStatus> Launch(const ForwardArgs& args, Stream stream);
std::optional<LaunchStatus> Launch(const BackwardPlan& plan, Stream stream);

}  // namespace kernelgate::kernels::attention::hopper

#endif  // KERNELGATE_KERNELS_ATTENTION_HOPPER_LAUNCH_H_
