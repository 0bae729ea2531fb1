// These functions define the ops axpy, copy, scal and swap.
#ifndef KERNELGATE_OPS_BLAS_SUPPORT_ELEMENTWISE_H_
#define KERNELGATE_OPS_BLAS_SUPPORT_ELEMENTWISE_H_

#include "kernelgate/ops/blas/support/parameters.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops::blas {

enum class Batching { kNone, kPointers, kStrided };

void DefineAxpy(const Params& p, Problem& q, Batching batching);
void DefineCopy(const Params& p, Problem& q);
void DefineScal(const Params& p, Problem& q);
void DefineSwap(const Params& p, Problem& q);

}  // namespace kernelgate::ops::blas

#endif  // KERNELGATE_OPS_BLAS_SUPPORT_ELEMENTWISE_H_
