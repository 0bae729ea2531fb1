// This runs a GEMM in cuBLAS, to compare our kernels with. The library is loaded at run time, so
// nothing depends on it.
#ifndef KERNELGATE_KERNELS_PEERS_CUBLAS_H_
#define KERNELGATE_KERNELS_PEERS_CUBLAS_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/problem.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// NVIDIA advises this size for Hopper.
inline constexpr int64_t kCublasWorkspaceBytes = int64_t{32} << 20;

// The problem must have no epilogue. 8-bit operands go to cuBLASLt. The result is Unsupported on
// other back ends, if the library is missing, or if it refuses the problem.
LaunchStatus CublasGemm(const GemmProblem& problem, void* workspace, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_PEERS_CUBLAS_H_
