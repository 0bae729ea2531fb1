// What the amdgpu driver tells about a card. `card` is its folder under /sys/bus/pci/devices.

#ifndef KERNELGATE_RUNTIME_ROCM_SYSFS_H_
#define KERNELGATE_RUNTIME_ROCM_SYSFS_H_

#include <optional>
#include <string>

#include "kernelgate/runtime/device.h"

namespace kernelgate::runtime {

// 0 where unknown.
int ReadPciId(const std::string& card);

std::optional<Telemetry> ReadHwmon(const std::string& card);

}  // namespace kernelgate::runtime

#endif  // KERNELGATE_RUNTIME_ROCM_SYSFS_H_
