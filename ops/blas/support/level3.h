// This function defines the ops gemm and gemm_ex.
#ifndef KERNELGATE_OPS_BLAS_SUPPORT_LEVEL3_H_
#define KERNELGATE_OPS_BLAS_SUPPORT_LEVEL3_H_

#include "kernelgate/ops/blas/support/parameters.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops::blas {

// The result replaces C, or else goes to a D of its own.
void DefineGemm(const Params& p, Problem& q, bool in_place);

}  // namespace kernelgate::ops::blas

#endif  // KERNELGATE_OPS_BLAS_SUPPORT_LEVEL3_H_
