#include "kernelgate/ops/blas/support/level2.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_gemv) {
  op.Doc("y = alpha op(A) x + beta y, for a column-major A of m by n.");
  Declare(op, RealAndComplex(), "transa m n alpha lda incx beta incy").Peer("cublas");
  op.Test("m=132 n=37 alpha=0.3 alphai=-1.7 beta=-0.6 betai=0.9");
  op.Test("m=35 n=19 lda=37 alpha=2 beta=-1 betai=2 incx=-2 incy=3");
  // Sums that several blocks share.
  op.Test("m=132 n=300 transa=n").Test("m=4300 n=3 incy=-1 beta=2 transa=t,c");
  op.Test("m=1100 n=9 misalign=1 transa=n,t precision=f32_r");
  // Only one of A and x can be loaded in vectors.
  op.Test("m=1100 n=3 lda=1100,1101 incx=1,2 transa=t precision=f32_r");
  op.Test("m=0,5 n=0,7 alpha=0,1 beta=0,2 transa=n precision=f32_c");
  op.Test("m=5 n=0,7 alpha=0 beta=1,2 transa=t precision=f64_r");
  op.GpuTest("m=3001 n=2500 lda=3004 beta=1");
  op.GpuTest("m=46400 n=46400 transa=n,t precision=f32_r");  // past 2^31 elements
  op.Perf("m=8192 n=8192 beta=1 transa=n,t precision=f32_r");
  op.Perf("m=4096 n=4096 beta=1 transa=n,c precision=f64_c");
  op.Counted("m=256 n=128 beta=1 transa=n precision=f32_r");
  op.Counted("m=2048 n=16 beta=1 transa=t precision=f32_r");
  op.Counted("m=512 n=32 beta=1 transa=n,c precision=f64_c");
  for (const std::string& side : PlottedSides()) {
    op.Full("beta=1 transa=n,t m=" + side + " n=" + side);
  }
  op.Define(DefineGemv);
}

}  // namespace
}  // namespace kernelgate::ops::blas
