// cuBLAS, to measure our kernels against. It is loaded at run time, so nothing depends on it.

#ifndef KERNELGATE_KERNELS_PEERS_CUBLAS_H_
#define KERNELGATE_KERNELS_PEERS_CUBLAS_H_

#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// Unsupported on other back ends, where the library is missing, and for an i8 result.
LaunchStatus CublasGemm(const GemmArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_PEERS_CUBLAS_H_
