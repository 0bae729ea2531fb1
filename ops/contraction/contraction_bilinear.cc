#include "kernelgate/ops/gemm/support/contraction.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(contraction_bilinear) {
  op.Doc("E[m0, m1, n0, n1] = alpha sum(A[m0, m1, k0, k1] B[k0, k1, n0, n1]) + beta D.");
  DeclareContraction(op, /*bilinear=*/true)
      .Perf("layout=rr m=64x32 n=64x32 k=32x32")
      .Counted("layout=rr m=16x16 n=16x8 k=8x4");
}

}  // namespace
}  // namespace kernelgate::ops
