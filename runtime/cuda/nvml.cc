#include "kernelgate/runtime/cuda/nvml.h"

#include <dlfcn.h>

#include <cstdint>

namespace kernelgate::runtime {
namespace {

// Values from nvml.h, which the compiler's packages do not include.
constexpr int kClockSm = 1;
constexpr int kClockMemory = 2;
constexpr uint64_t kSoftwarePowerCap = 0x4;
constexpr uint64_t kHardwareSlowdown = 0x8;
constexpr uint64_t kSoftwareThermalSlowdown = 0x20;
constexpr uint64_t kHardwareThermalSlowdown = 0x40;
constexpr uint64_t kPowerBrakeSlowdown = 0x80;

}  // namespace

template <class... Arguments>
bool Nvml::Call(const char* name, Arguments... arguments) const {
  void* function = library_ == nullptr ? nullptr : dlsym(library_, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

Nvml::Nvml(const char* library) : library_(dlopen(library, RTLD_NOW | RTLD_LOCAL)) {
  if (!Call("nvmlInit_v2")) library_ = nullptr;
}

std::optional<std::string> Nvml::DriverVersion() const {
  char version[80] = {};
  if (!Call("nvmlSystemGetDriverVersion", version, unsigned{sizeof(version)})) return std::nullopt;
  return version;
}

std::optional<Telemetry> Nvml::Read(const std::string& uuid, const std::string& pci_bus_id) const {
  void* device = nullptr;
  if (!Call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) &&
      !Call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id.c_str(), &device)) {
    return std::nullopt;
  }
  unsigned core_mhz = 0;
  unsigned memory_mhz = 0;
  if (!Call("nvmlDeviceGetClockInfo", device, kClockSm, &core_mhz)) return std::nullopt;
  Call("nvmlDeviceGetClockInfo", device, kClockMemory, &memory_mhz);
  uint64_t reasons = 0;
  if (!Call("nvmlDeviceGetCurrentClocksEventReasons", device, &reasons)) {
    Call("nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons);
  }
  return Telemetry{
      .core_mhz = static_cast<int>(core_mhz),
      .memory_mhz = static_cast<int>(memory_mhz),
      .power_capped = (reasons & kSoftwarePowerCap) != 0,
      .throttled = (reasons & (kHardwareSlowdown | kSoftwareThermalSlowdown |
                               kHardwareThermalSlowdown | kPowerBrakeSlowdown)) != 0,
  };
}

}  // namespace kernelgate::runtime
