// Batch normalisation over any set of axes: training, its gradients, and inference.
//
// x, y, dy and dx are f64, f32, f16 or bf16. Every other tensor has a value for each channel, which
// is a position on the kept axes. Those, and the arithmetic, are f64 for f64 and otherwise f32.
#ifndef KERNELGATE_KERNELS_NORM_BATCHNORM_H_
#define KERNELGATE_KERNELS_NORM_BATCHNORM_H_

#include <cstdint>

#include "kernelgate/kernels/rows/split.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

constexpr DType BatchNormChannelType(DType type) { return type == kF64 ? kF64 : kF32; }

// y = (x - mean) / sqrt(variance + epsilon) * gamma + beta, by the batch's own statistics.
struct BatchNormArgs {
  DType type = kF16;
  SplitShape shape = {};
  const void* x = nullptr;
  const void* gamma = nullptr;
  const void* beta = nullptr;
  void* y = nullptr;
  // Optional outputs: the mean, and 1 / sqrt(variance + epsilon).
  void* mean = nullptr;
  void* inverse_deviation = nullptr;
  // Optional. Each becomes (1 - momentum) * itself + momentum * the batch's. This variance is the
  // unbiased one, so a channel needs two values or more.
  void* running_mean = nullptr;
  void* running_variance = nullptr;
  double momentum = 0.1;
  double epsilon = 1e-5;
  // At least BatchNormWorkspaceBytes(), aligned to 16 bytes. What it holds does not matter.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// The gradients of a loss whose gradient in y is dy, from the statistics that were saved with y.
struct BatchNormGradientArgs {
  DType type = kF16;
  SplitShape shape = {};
  const void* dy = nullptr;
  const void* x = nullptr;
  const void* gamma = nullptr;
  const void* mean = nullptr;
  const void* inverse_deviation = nullptr;
  // All three are overwritten.
  void* dx = nullptr;
  void* dgamma = nullptr;
  void* dbeta = nullptr;
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// y as above, by stored statistics.
struct BatchNormInferenceArgs {
  DType type = kF16;
  SplitShape shape = {};
  const void* x = nullptr;
  const void* gamma = nullptr;
  const void* beta = nullptr;
  const void* mean = nullptr;
  const void* variance = nullptr;
  void* y = nullptr;
  double epsilon = 1e-5;
};

// For the current device; often 0. They do not depend on the pointers, which may still be null.
int64_t BatchNormWorkspaceBytes(const BatchNormArgs& args);
int64_t BatchNormGradientWorkspaceBytes(const BatchNormGradientArgs& args);

// These two refuse channels that have no values.
LaunchStatus BatchNormForward(const BatchNormArgs& args, Stream stream);
LaunchStatus BatchNormGradient(const BatchNormGradientArgs& args, Stream stream);

LaunchStatus BatchNormInference(const BatchNormInferenceArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_NORM_BATCHNORM_H_
