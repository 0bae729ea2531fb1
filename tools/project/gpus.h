// The host's GPUs, as nvidia-smi and AMD's driver tell of them. No GPU library is loaded.

#ifndef KERNELGATE_TOOLS_PROJECT_GPUS_H_
#define KERNELGATE_TOOLS_PROJECT_GPUS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kernelgate::perf_gates {

struct Gpu {
  std::string backend = "";  // "cuda" or "rocm"
  std::string index = "";    // as the vendor's tools count
  // Chooses it in CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES.
  std::string selector = "";
  // Its DeviceIdentity.key; a glob where only HIP knows the whole of it.
  std::string key = "";
  // The name of its device lock, which is the runtime's DeviceInfo.unit_id.
  std::string unit_id = "";
  std::string description = "";
  std::string product = "";         // empty if unknown
  std::string driver_version = "";  // the same
  std::string clocks = "";          // empty if unknown
  // Thermal or hardware slowdown, under which timings are refused.
  bool throttled = false;
  // A setting that keeps it below its usual speed, and the command that undoes it.
  std::string limit = "";
  std::string limit_remedy = "";
  bool split_by_mig = false;
  // The device file that this user cannot open, if any.
  std::string forbidden_file = "";
  std::vector<std::string> users = {};  // such as "1234 (python)"
  bool users_known = true;
};

// Where /sys and /dev are: under $KERNELGATE_HOST_ROOT if that is set.
std::string HostPath(const std::string& path);

// None if nvidia-smi is not installed, and an error if it fails.
absl::StatusOr<std::vector<Gpu>> FindNvidiaGpus();
std::vector<Gpu> FindAmdGpus();
// NVIDIA's, or else AMD's.
absl::StatusOr<std::vector<Gpu>> FindGpus();

// Those that our environment leaves to a program. Where only the runtime could tell, all stay.
std::vector<Gpu> VisibleGpus(std::vector<Gpu> gpus);

// The variable that chooses among the back end's GPUs: the one that is set, if any is.
const char* VisibilityVariable(const std::string& backend);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_GPUS_H_
