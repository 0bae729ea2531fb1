#include "kernelgate/ops/blas/support/elementwise.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_scal) {
  op.Doc("x = alpha x. An increment below 1 leaves x as it is.");
  Declare(op, RealAndComplex(), "n alpha incx").Peer("cublas");
  op.Test("n=4501,0,1 alpha=0.3 alphai=-1.7").Test("n=700 alpha=2 incx=3,0,-1");
  op.Test("n=2100 alpha=-2 misalign=1").Test("n=70 alpha=0,1");
  op.Perf("n=10240000 alpha=2 precision=f32_r,f64_c");
  op.Counted("n=8192 alpha=2 precision=f32_r,f64_c");
  op.Full("alpha=2 n=" + PlottedLengths());
  op.Define(DefineScal);
}

}  // namespace
}  // namespace kernelgate::ops::blas
