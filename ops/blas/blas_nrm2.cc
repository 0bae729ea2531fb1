#include "kernelgate/ops/blas/support/reductions.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_nrm2) {
  op.Doc("The length of x, with no overflow or underflow on the way. 0 for an increment below 1.");
  Declare(op, RealAndComplex(), "n incx").Peer("cublas");
  op.Test("n=4501,0,1").Test("n=700 incx=3");
  op.Test("n=4200 misalign=1 precision=f32_r").Test("n=9 incx=0,-1 precision=f32_r");
  op.GpuTest("n=3000001 precision=f32_r,f64_r");
  op.Perf("n=10240000 precision=f32_r,f64_c").Counted("n=16384 precision=f32_r,f64_c");
  op.Full("n=" + PlottedLengths());
  op.Define(DefineNrm2);
}

}  // namespace
}  // namespace kernelgate::ops::blas
