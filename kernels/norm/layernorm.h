// Computes layer normalisation over the rows of a matrix. Its gradients are in groupnorm.h.

#ifndef KERNELGATE_KERNELS_NORM_LAYERNORM_H_
#define KERNELGATE_KERNELS_NORM_LAYERNORM_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// Says how 1/x and 1/sqrt(x) are computed: by correctly rounded division and square root, or by the
// hardware's approximations, which are accurate to 2 ulp.
enum class Reciprocal { kExact, kFast };

// y[i][j] = (x[i][j] - mean[i]) / sqrt(variance[i] + epsilon) * gamma[j] + beta[j], computed in
// f32.
struct LayerNormArgs {
  // x, y, gamma and beta are f32, f16 or bf16.
  DType type = kF16;
  int64_t m = 0;
  int64_t n = 0;
  // Strides are from one row to the next, in elements.
  const void* x = nullptr;
  int64_t x_stride = 0;
  const void* gamma = nullptr;
  const void* beta = nullptr;
  void* y = nullptr;
  int64_t y_stride = 0;
  // These optional outputs get each row's mean and 1 / sqrt(variance + epsilon).
  float* mean = nullptr;
  float* inverse_deviation = nullptr;
  float epsilon = 1e-5f;
  Reciprocal reciprocal = Reciprocal::kExact;
  // The workspace has at least LayerNormWorkspaceBytes(), is aligned to 16 bytes, and may hold
  // anything.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// The size is for the current device, and is 0 for rows of up to 64 KiB. The pointers may still be
// null.
int64_t LayerNormWorkspaceBytes(const LayerNormArgs& args);

LaunchStatus LayerNormForward(const LayerNormArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_NORM_LAYERNORM_H_
