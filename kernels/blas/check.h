// These checks refuse an invalid call, and say why.
#ifndef KERNELGATE_KERNELS_BLAS_CHECK_H_
#define KERNELGATE_KERNELS_BLAS_CHECK_H_

#include <cstdint>
#include <initializer_list>

#include "kernelgate/kernels/blas/calls.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::blas {

// These check everything but the pointers and the workspace.
LaunchStatus Check(const Axpy& call);
LaunchStatus Check(const Copy& call);
LaunchStatus Check(const Scal& call);
LaunchStatus Check(const Swap& call);
LaunchStatus Check(const Dot& call);
LaunchStatus Check(const Nrm2& call);
LaunchStatus Check(const Iamax& call);
LaunchStatus Check(const Gemv& call);
LaunchStatus Check(const Ger& call);
LaunchStatus Check(const Symv& call);
LaunchStatus Check(const Gemm& call);

// An operand's pointer may be null if the call does not touch it.
struct Operand {
  const void* data;
  int alignment;
  bool touched = true;
};
LaunchStatus CheckMemory(std::initializer_list<Operand> operands, Workspace workspace = {},
                         int64_t needed_bytes = 0);

}  // namespace kernelgate::kernels::blas

#endif  // KERNELGATE_KERNELS_BLAS_CHECK_H_
