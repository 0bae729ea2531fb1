// Reads kernels' resources from the object file that a device compiler made.
#ifndef KERNELGATE_PERF_GATES_DEVICE_CODE_DEVICE_CODE_H_
#define KERNELGATE_PERF_GATES_DEVICE_CODE_DEVICE_CODE_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/device_code/bytes.h"
#include "kernelgate/perf_gates/proto/resources.pb.h"

namespace kernelgate::perf_gates {

// Each has its compiler and its kernels. An architecture that is not gated has neither.
using ResourcesByArchitecture = std::map<std::string, Resources>;

// Kernels are in the order of their names.
absl::StatusOr<ResourcesByArchitecture> ReadDeviceCode(std::string_view object);

// Names that are the same in every checkout, one for each symbol.
std::vector<std::string> KernelNames(const std::vector<std::string>& symbols);

// Eight hexadecimal digits, the same on every host.
std::string CodeDigest(const Bytes& code);

inline constexpr std::string_view kAmdBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
inline constexpr std::string_view kNvidiaFatbinMagic = "\x50\xed\x55\xba";

// For the sections .hip_fatbin and .nv_fatbin. They name kernels by their symbols.
absl::StatusOr<ResourcesByArchitecture> ReadAmdBundle(const Bytes& bundle);
absl::StatusOr<ResourcesByArchitecture> ReadNvidiaFatbin(const Bytes& fatbin);

// Machine code or PTX, and all else that its container says of it but for its size.
struct DeviceImage {
  std::string description;
  std::string code;
};
absl::StatusOr<std::vector<DeviceImage>> AmdImages(const Bytes& bundle);
absl::StatusOr<std::vector<DeviceImage>> NvidiaImages(const Bytes& fatbin);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_DEVICE_CODE_DEVICE_CODE_H_
