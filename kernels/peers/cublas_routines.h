// This runs the BLAS routines in cuBLAS, to compare ours with.
#ifndef KERNELGATE_KERNELS_PEERS_CUBLAS_ROUTINES_H_
#define KERNELGATE_KERNELS_PEERS_CUBLAS_ROUTINES_H_

#include <cstdint>
#include <variant>

#include "kernelgate/kernels/blas/calls.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

using BlasCall = std::variant<blas::Axpy, blas::Copy, blas::Scal, blas::Swap, blas::Dot, blas::Nrm2,
                              blas::Iamax, blas::Gemv, blas::Ger, blas::Symv, blas::Gemm>;

// Returns a size that lets cuBLAS choose its fastest method.
int64_t CublasWorkspaceBytes(const BlasCall& call);

// Results stay on the device, as ours do, so no call waits. The result is Unsupported on other back
// ends, if the library is missing, and for what cuBLAS lacks: batches, and a D that is not C.
LaunchStatus RunInCublas(const BlasCall& call, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_PEERS_CUBLAS_ROUTINES_H_
