// These ops contract two axes of two tensors of rank 4.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_CONTRACTION_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_CONTRACTION_H_

#include "kernelgate/ops/gemm/support/gemm_op.h"

namespace kernelgate::ops {

// Declares the parameters, tests and full tier, and defines the op: E[m0, m1, n0, n1] = alpha times
// the sum of A[m0, m1, k0, k1] B[k0, k1, n0, n1], and if `bilinear`, plus beta D.
DefaultCases DeclareContraction(Op& op, bool bilinear);

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_CONTRACTION_H_
