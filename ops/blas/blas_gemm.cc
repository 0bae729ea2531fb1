#include "kernelgate/ops/blas/support/level3.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_gemm) {
  op.Doc("C = alpha op(A) op(B) + beta C, in column-major matrices.");
  Declare(op, RealAndComplex(), "transa transb m n k alpha lda ldb beta ldc").Peer("cublas");
  op.Test("m=13 n=11 k=7 alpha=0.3 alphai=-1.7 beta=-0.6 betai=0.9 precision=f32_r,f64_c");
  op.Test(
      "m=35 n=9 k=20 lda=37 ldb=23 ldc=36 alpha=2 beta=-1 misalign=1 transa=n,c transb=n,c "
      "precision=f64_r,f32_c");
  op.Test("m=0,5 n=3 k=0,4 beta=0,2 transa=n transb=t precision=f32_c");
  op.Test("m=5 n=0,3 k=4 alpha=0 beta=0,2 betai=1 transa=n transb=t precision=f32_r,f64_c");
  op.GpuTest("m=300 n=520 k=1000 alpha=2 alphai=1 beta=1 betai=-1 transa=n,c transb=n,c");
  // On Hopper these take each of the f64 tiles in every layout, with odd leading dimensions.
  for (const std::string sizes : {"m=19 n=27", "m=749 n=701", "m=2111 n=2047"})
    op.GpuTest(sizes + " k=333 beta=1 misalign=1 transa=n,t transb=n,t precision=f64_r");
  op.Perf("m=2048 n=2048 k=2048 beta=1 transa=n transb=t");
  op.Counted("m=96 n=80 k=32 beta=1 transa=n transb=t precision=f32_r,f64_c");
  for (const std::string& cube : Cubes()) op.Full("beta=1 transa=n transb=t " + cube);
  op.Define([](const Params& p, Problem& q) { DefineGemm(p, q, /*in_place=*/true); });
}

}  // namespace
}  // namespace kernelgate::ops::blas
