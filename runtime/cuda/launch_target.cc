#include "kernelgate/runtime/launch_target.h"

#include <cuda_runtime_api.h>

namespace kernelgate::runtime {

std::optional<LaunchTarget> QueryLaunchTarget(int ordinal) {
  cudaDeviceProp properties;
  if (cudaGetDeviceProperties(&properties, ordinal) != cudaSuccess) return std::nullopt;
  return LaunchTarget{
      .wave_size = properties.warpSize,
      .compute_units = properties.multiProcessorCount,
      .max_shared_bytes = static_cast<int64_t>(properties.sharedMemPerBlockOptin),
      .matrix_isa = properties.major >= 8 ? MatrixIsa::kMmaSync : MatrixIsa::kNone,
      .architecture = properties.major * 10 + properties.minor,
      // Later chips have clusters too, but by default they run our sm_80 PTX, which has none.
      .max_cluster_size = properties.major == 9 ? 16 : 1,
  };
}

}  // namespace kernelgate::runtime
