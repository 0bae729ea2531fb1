#include "kernelgate/ops/blas/support/reductions.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_iamax) {
  op.Doc(
      "The position, from 1, of the first element with the largest |re| + |im|. 0 if there is "
      "none, or for an increment below 1.");
  Declare(op, RealAndComplex(), "n incx").Peer("cublas");
  op.Test("n=4501,0,1").Test("n=700 incx=3");
  op.Test("n=4200 misalign=1 precision=f32_r").Test("n=9 incx=0,-1 precision=f32_r");
  op.Test("n=20001 precision=f64_c").GpuTest("n=3000001 precision=f32_r,f64_r");
  op.Perf("n=10240000 precision=f32_r,f64_c").Counted("n=16384 precision=f32_r,f64_c");
  op.Full("n=" + PlottedLengths());
  op.Define(DefineIamax);
}

}  // namespace
}  // namespace kernelgate::ops::blas
