// Computes batch normalisation over any set of axes: training, its gradients, and inference.
//
// x, y, dy and dx are f64, f32, f16 or bf16. Every other tensor has a value for each channel, which
// is a position on the axes that are not reduced. Those tensors and the arithmetic are f64 for f64,
// and otherwise f32.
#ifndef KERNELGATE_KERNELS_NORM_BATCHNORM_H_
#define KERNELGATE_KERNELS_NORM_BATCHNORM_H_

#include <cstdint>

#include "kernelgate/kernels/rows/reduction_shape.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

constexpr DType BatchNormChannelType(DType type) { return type == kF64 ? kF64 : kF32; }

// Training computes y = (x - mean) / sqrt(variance + epsilon) * gamma + beta with the batch's own
// statistics.
struct BatchNormArgs {
  DType type = kF16;
  ReductionShape shape = {};
  const void* x = nullptr;
  const void* gamma = nullptr;
  const void* beta = nullptr;
  void* y = nullptr;
  // These optional outputs get the mean and 1 / sqrt(variance + epsilon).
  void* mean = nullptr;
  void* inverse_deviation = nullptr;
  // Each of these optional tensors becomes (1 - momentum) * itself + momentum * the batch's value.
  // This variance is the unbiased one, so a channel needs two values or more.
  void* running_mean = nullptr;
  void* running_variance = nullptr;
  double momentum = 0.1;
  double epsilon = 1e-5;
  // The workspace has at least BatchNormWorkspaceBytes(), is aligned to 16 bytes, and may hold
  // anything.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// The backward pass takes dy, the gradient of the loss in y, and the statistics saved with y.
struct BatchNormGradientArgs {
  DType type = kF16;
  ReductionShape shape = {};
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

// Inference computes the same y with stored statistics.
struct BatchNormInferenceArgs {
  DType type = kF16;
  ReductionShape shape = {};
  const void* x = nullptr;
  const void* gamma = nullptr;
  const void* beta = nullptr;
  const void* mean = nullptr;
  const void* variance = nullptr;
  void* y = nullptr;
  double epsilon = 1e-5;
};

// A workspace size is for the current device, and is often 0. The pointers may still be null.
int64_t BatchNormWorkspaceBytes(const BatchNormArgs& args);
int64_t BatchNormGradientWorkspaceBytes(const BatchNormGradientArgs& args);

// These two refuse channels that have no values.
LaunchStatus BatchNormForward(const BatchNormArgs& args, Stream stream);
LaunchStatus BatchNormGradient(const BatchNormGradientArgs& args, Stream stream);

LaunchStatus BatchNormInference(const BatchNormInferenceArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_NORM_BATCHNORM_H_
