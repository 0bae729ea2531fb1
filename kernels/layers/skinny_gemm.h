// Multiplies a few dozen rows by a large matrix in f32, as a short prompt needs. The general GEMM's
// f32 tile has 128 rows, and would spend most of its time on padding.
#ifndef KERNELGATE_KERNELS_LAYERS_SKINNY_GEMM_H_
#define KERNELGATE_KERNELS_LAYERS_SKINNY_GEMM_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::layers {

// y[m][n] = x[m][k] w[n][k] + residual[m][n], all packed. k is a multiple of 4.
struct SkinnyGemmArgs {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  const float* x = nullptr;
  const float* w = nullptr;
  // The residual may be null.
  const float* residual = nullptr;
  float* y = nullptr;
  // The workspace must have at least SkinnyGemmWorkspaceBytes().
  float* workspace = nullptr;
};

// The size is for the current device.
int64_t SkinnyGemmWorkspaceBytes(const SkinnyGemmArgs& args);
LaunchStatus SkinnyGemm(const SkinnyGemmArgs& args, Stream stream);

}  // namespace kernelgate::kernels::layers

#endif  // KERNELGATE_KERNELS_LAYERS_SKINNY_GEMM_H_
