// NVIDIA's management library, which comes with the driver and is loaded only if it is there.

#ifndef KERNELGATE_RUNTIME_CUDA_NVML_H_
#define KERNELGATE_RUNTIME_CUDA_NVML_H_

#include <optional>
#include <string>

#include "kernelgate/runtime/device.h"

namespace kernelgate::runtime {

class Nvml {
 public:
  // Without the library, every answer is empty. It stays loaded until the process ends.
  explicit Nvml(const char* library = "libnvidia-ml.so.1");

  // Such as "580.65.06".
  std::optional<std::string> DriverVersion() const;

  // NVML numbers devices in its own way. The bus id finds the card that a MIG slice is part of.
  std::optional<Telemetry> Read(const std::string& uuid, const std::string& pci_bus_id) const;

 private:
  // Whether the function exists and succeeded.
  template <class... Arguments>
  bool Call(const char* name, Arguments... arguments) const;

  void* library_;
};

}  // namespace kernelgate::runtime

#endif  // KERNELGATE_RUNTIME_CUDA_NVML_H_
