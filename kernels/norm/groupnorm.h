// Group normalisation of channels-last images, and its gradients, computed in f32. The gradients
// serve layer normalisation too.
#ifndef KERNELGATE_KERNELS_NORM_GROUPNORM_H_
#define KERNELGATE_KERNELS_NORM_GROUPNORM_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// x is packed as [images][pixels][groups][channels], gamma and beta as [groups][channels], and the
// statistics, which run over pixels and channels, as [images][groups].
struct GroupShape {
  int64_t images = 0;
  int64_t pixels = 0;
  int64_t groups = 0;
  int64_t channels = 0;

  // That of layer normalisation, over m rows of n.
  static GroupShape OfRows(int64_t m, int64_t n) { return {m, 1, 1, n}; }
};

// y = (x - mean) / sqrt(variance + epsilon) * gamma + beta.
struct GroupNormArgs {
  // Of x, y, gamma and beta: f32, f16 or bf16.
  DType type = kF16;
  GroupShape shape = {};
  const void* x = nullptr;
  const void* gamma = nullptr;
  const void* beta = nullptr;
  void* y = nullptr;
  // Optional outputs: the mean, and 1 / sqrt(variance + epsilon).
  float* mean = nullptr;
  float* inverse_deviation = nullptr;
  float epsilon = 1e-5f;
  // At least GroupNormWorkspaceBytes(), aligned to 16 bytes. What it holds does not matter.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// The gradients of a loss whose gradient in y is dy, from the statistics that were saved with y.
struct GroupNormGradientArgs {
  // Of all but the statistics: f32, f16 or bf16.
  DType type = kF16;
  GroupShape shape = {};
  const void* dy = nullptr;
  const void* x = nullptr;
  const float* mean = nullptr;
  const float* inverse_deviation = nullptr;
  // For the data gradient alone.
  const void* gamma = nullptr;
  void* dx = nullptr;
  // For the weight gradient alone. They are overwritten.
  void* dgamma = nullptr;
  void* dbeta = nullptr;
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// For the current device; often 0. They do not depend on the pointers, which may still be null.
int64_t GroupNormWorkspaceBytes(const GroupNormArgs& args);
int64_t GroupNormDataGradientWorkspaceBytes(const GroupNormGradientArgs& args);
int64_t GroupNormWeightGradientWorkspaceBytes(const GroupNormGradientArgs& args);

LaunchStatus GroupNormForward(const GroupNormArgs& args, Stream stream);
LaunchStatus GroupNormDataGradient(const GroupNormGradientArgs& args, Stream stream);
LaunchStatus GroupNormWeightGradient(const GroupNormGradientArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_NORM_GROUPNORM_H_
