// These functions run the BLAS routines of calls.h. None uses atomics, so on one device every call
// gives the same bits.
#ifndef KERNELGATE_KERNELS_BLAS_BLAS_H_
#define KERNELGATE_KERNELS_BLAS_BLAS_H_

#include <cstdint>

#include "kernelgate/kernels/blas/calls.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::blas {

LaunchStatus Run(const Axpy& call, Stream stream);
LaunchStatus Run(const Copy& call, Stream stream);
LaunchStatus Run(const Scal& call, Stream stream);
LaunchStatus Run(const Swap& call, Stream stream);
LaunchStatus Run(const Dot& call, Stream stream);
LaunchStatus Run(const Nrm2& call, Stream stream);
LaunchStatus Run(const Iamax& call, Stream stream);
LaunchStatus Run(const Gemv& call, Stream stream);
LaunchStatus Run(const Ger& call, Stream stream);
LaunchStatus Run(const Symv& call, Stream stream);
LaunchStatus Run(const Gemm& call, Stream stream);

// These return the size for the current device. The call must pass Check(), but its pointers may
// still be null.
int64_t WorkspaceBytes(const Dot& call);
int64_t WorkspaceBytes(const Nrm2& call);
int64_t WorkspaceBytes(const Iamax& call);
int64_t WorkspaceBytes(const Gemv& call);
int64_t WorkspaceBytes(const Symv& call);
int64_t WorkspaceBytes(const Gemm& call);

// Fills a table for Batches::by_pointers with first + i * step_bytes. The step may be negative.
LaunchStatus ListPointers(void* table, int64_t count, const void* first, int64_t step_bytes,
                          Stream stream);

}  // namespace kernelgate::kernels::blas

#endif  // KERNELGATE_KERNELS_BLAS_BLAS_H_
