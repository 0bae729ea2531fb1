// This kernel copies a bias, or any operand with one value for each channel, into the form that a
// rewritten convolution needs.
#ifndef KERNELGATE_KERNELS_CONV_BIAS_H_
#define KERNELGATE_KERNELS_CONV_BIAS_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/problem.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::conv {

// copy[i] = bias[i / repeats % channels], for each i below `count`, which is below 2^31.
struct BiasCopy {
  // This is one row of f32, f16 or bf16.
  GemmTensor<const void*> bias;
  int64_t channels;
  int64_t repeats;
  int64_t count;
  float* copy;
};

LaunchStatus CopyBias(const BiasCopy& args, Stream stream);

}  // namespace kernelgate::kernels::conv

#endif  // KERNELGATE_KERNELS_CONV_BIAS_H_
