// cuBLAS, to measure our kernels against. It is loaded at run time, so nothing depends on it.
#ifndef KERNELGATE_KERNELS_PEERS_CUBLAS_H_
#define KERNELGATE_KERNELS_PEERS_CUBLAS_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/problem.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// What NVIDIA advises for Hopper.
inline constexpr int64_t kCublasWorkspaceBytes = int64_t{32} << 20;

// For problems with no epilogue. 8-bit operands go to cuBLASLt. Unsupported on other back ends,
// where the library is missing, and for what it refuses.
LaunchStatus CublasGemm(const GemmProblem& problem, void* workspace, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_PEERS_CUBLAS_H_
