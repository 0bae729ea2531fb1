// These functions define the ops gemv, ger and symv.
#ifndef KERNELGATE_OPS_BLAS_SUPPORT_LEVEL2_H_
#define KERNELGATE_OPS_BLAS_SUPPORT_LEVEL2_H_

#include "kernelgate/ops/blas/support/parameters.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops::blas {

void DefineGemv(const Params& p, Problem& q);
void DefineGer(const Params& p, Problem& q, bool conjugate);
void DefineSymv(const Params& p, Problem& q);

}  // namespace kernelgate::ops::blas

#endif  // KERNELGATE_OPS_BLAS_SUPPORT_LEVEL2_H_
