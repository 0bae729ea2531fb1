#include "kernelgate/ops/blas/support/elementwise.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_copy) {
  op.Doc("y = x.");
  Declare(op, RealAndComplex(), "n incx incy").Peer("cublas");
  op.Test("n=4501,0,1").Test("n=700 incx=-2,0 incy=3").Test("n=2100 misalign=1");
  op.Test("n=2100 incx=1,-1 incy=-1 precision=f32_r");
  op.Perf("n=10240000 precision=f32_r,f64_c").Counted("n=8192 precision=f32_r,f64_c");
  op.Full("n=" + PlottedLengths());
  op.Define(DefineCopy);
}

}  // namespace
}  // namespace kernelgate::ops::blas
