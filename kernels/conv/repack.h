// These functions convolve tensors of any layout, such as NCHW, through channels-last copies. The
// mainloops gather channels-last tensors in vectors, but other layouts one element at a time. With
// other copies, they also run some 1 x 1 filters and upsampling as one GEMM.
#ifndef KERNELGATE_KERNELS_CONV_REPACK_H_
#define KERNELGATE_KERNELS_CONV_REPACK_H_

#include <cstdint>

#include "kernelgate/kernels/conv/conv.h"

namespace kernelgate::kernels {

// These work as QueryConvWorkspace() and Conv() do, but need the workspace. Every call makes its
// copies anew.
LaunchStatus QueryRepackedConvWorkspace(const ConvProblem& problem, const GemmOptions& options,
                                        int64_t& workspace_bytes);
LaunchStatus RepackedConv(const ConvProblem& problem, const GemmOptions& options, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_CONV_REPACK_H_
