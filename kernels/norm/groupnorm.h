// Computes group normalisation of channels-last images, and its gradients, in f32. The gradients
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

  // Returns the shape of a layer normalisation over m rows of n elements.
  static GroupShape OfRows(int64_t m, int64_t n) { return {m, 1, 1, n}; }
};

// y = (x - mean) / sqrt(variance + epsilon) * gamma + beta.
struct GroupNormArgs {
  // x, y, gamma and beta are f32, f16 or bf16.
  DType type = kF16;
  GroupShape shape = {};
  const void* x = nullptr;
  const void* gamma = nullptr;
  const void* beta = nullptr;
  void* y = nullptr;
  // These optional outputs get the mean and 1 / sqrt(variance + epsilon).
  float* mean = nullptr;
  float* inverse_deviation = nullptr;
  float epsilon = 1e-5f;
  // The workspace has at least GroupNormWorkspaceBytes(), is aligned to 16 bytes, and may hold
  // anything.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// The backward pass takes dy, the gradient of the loss in y, and the statistics saved with y.
struct GroupNormGradientArgs {
  // Every tensor but the statistics has this type, which is f32, f16 or bf16.
  DType type = kF16;
  GroupShape shape = {};
  const void* dy = nullptr;
  const void* x = nullptr;
  const float* mean = nullptr;
  const float* inverse_deviation = nullptr;
  // Only the data gradient uses these two.
  const void* gamma = nullptr;
  void* dx = nullptr;
  // Only the weight gradient uses these two, and it overwrites them.
  void* dgamma = nullptr;
  void* dbeta = nullptr;
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// A workspace size is for the current device, and is often 0. The pointers may still be null.
int64_t GroupNormWorkspaceBytes(const GroupNormArgs& args);
int64_t GroupNormDataGradientWorkspaceBytes(const GroupNormGradientArgs& args);
int64_t GroupNormWeightGradientWorkspaceBytes(const GroupNormGradientArgs& args);

LaunchStatus GroupNormForward(const GroupNormArgs& args, Stream stream);
LaunchStatus GroupNormDataGradient(const GroupNormGradientArgs& args, Stream stream);
LaunchStatus GroupNormWeightGradient(const GroupNormGradientArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_NORM_GROUPNORM_H_
