#include "kernelgate/ops/blas/support/reductions.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_dot) {
  op.Doc("The sum of x[i] y[i], with no conjugation: BLAS's dot and dotu.");
  Declare(op, RealAndComplex(), "n incx incy").Peer("cublas");
  op.Test("n=9001,0,1").Test("n=700 incx=-2,0 incy=3").Test("n=4200 misalign=1");
  op.Test("n=4200 incx=1,-1 incy=-1 precision=f32_r");
  op.Test("n=20001 precision=f64_c").GpuTest("n=3000001");  // more tiles than blocks
  op.Perf("n=10240000 precision=f32_r,f64_c").Counted("n=16384 precision=f32_r,f64_c");
  op.Full("n=" + PlottedLengths());
  op.Define([](const Params& p, Problem& q) { DefineDot(p, q, /*conjugate=*/false); });
}

}  // namespace
}  // namespace kernelgate::ops::blas
