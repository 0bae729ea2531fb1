// Kernels written in the usual HIP way, which must give the same results on every back end.

#ifndef KERNELGATE_RUNTIME_TESTS_EVERYDAY_KERNELS_H_
#define KERNELGATE_RUNTIME_TESTS_EVERYDAY_KERNELS_H_

#include "kernelgate/runtime/launch.h"

namespace kernelgate {

// *sum += the `quads` * 4 values: float4 loads, shuffles, static shared memory and an atomic.
LaunchStatus AddUp(const float* values, int quads, float* sum, Stream stream);

// Reverses each run of 96 values, and rounds them to half precision: dynamic shared memory.
LaunchStatus ReverseAsHalves(const float* in, int runs, float* out, Stream stream);

// Two waves of out[thread] = {up 1, down 1, xor 1, lane 2 of 8, votes of every third lane}.
inline constexpr int kWaveResults = 5;
LaunchStatus ExchangeInWaves(int* out, Stream stream);

// out[0..3] = ((2 * c + c * c - 1) / 2 for c in `constants`): constant memory and vector operators.
LaunchStatus MixConstants(const float constants[4], float* out, Stream stream);

LaunchStatus LaunchEmptyKernel(int block_threads, Stream stream);

}  // namespace kernelgate

#endif  // KERNELGATE_RUNTIME_TESTS_EVERYDAY_KERNELS_H_
