// These ops multiply the result of one batched GEMM by a third matrix.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_CHAIN_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_CHAIN_H_

#include "kernelgate/ops/gemm/support/gemm_op.h"

namespace kernelgate::ops {

// Declares the parameters, tests and full tier, and defines the op: (A B0) B1, or with `operands`,
// relu(A B0 + D0) B1 + D1. The first result is rounded to f16 in the workspace.
DefaultCases DeclareChain(Op& op, bool operands);

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_CHAIN_H_
