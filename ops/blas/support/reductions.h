// These functions define the ops dot, nrm2 and iamax.
#ifndef KERNELGATE_OPS_BLAS_SUPPORT_REDUCTIONS_H_
#define KERNELGATE_OPS_BLAS_SUPPORT_REDUCTIONS_H_

#include "kernelgate/ops/blas/support/parameters.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops::blas {

void DefineDot(const Params& p, Problem& q, bool conjugate);
void DefineNrm2(const Params& p, Problem& q);
void DefineIamax(const Params& p, Problem& q);

}  // namespace kernelgate::ops::blas

#endif  // KERNELGATE_OPS_BLAS_SUPPORT_REDUCTIONS_H_
