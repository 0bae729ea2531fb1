#include "kernelgate/runtime/launch_target.h"

#include <hip/hip_runtime_api.h>

#include <cstdio>

namespace kernelgate::runtime {
namespace {

MatrixIsa MatrixIsaOf(unsigned architecture) {
  if (architecture == 0x90a || (architecture >= 0x940 && architecture <= 0x950))
    return MatrixIsa::kMfma;
  // gfx12 has WMMA too, with other lane maps.
  return architecture >> 8 == 0x11 ? MatrixIsa::kWmma : MatrixIsa::kNone;
}

}  // namespace

std::optional<LaunchTarget> QueryLaunchTarget(int ordinal) {
  hipDeviceProp_t properties;
  unsigned architecture = 0;
  if (hipGetDeviceProperties(&properties, ordinal) != hipSuccess ||
      std::sscanf(properties.gcnArchName, "gfx%x", &architecture) != 1) {
    return std::nullopt;
  }
  return LaunchTarget{
      .wave_size = properties.warpSize,
      .compute_units = properties.multiProcessorCount,
      .max_shared_bytes = static_cast<int64_t>(properties.sharedMemPerBlock),
      .matrix_isa = MatrixIsaOf(architecture),
      .architecture = static_cast<int>(architecture),
  };
}

}  // namespace kernelgate::runtime
