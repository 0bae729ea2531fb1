#include "kernelgate/ops/blas/support/elementwise.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_axpy) {
  op.Doc("y = alpha x + y. f16 and bf16 are computed in f32.");
  Declare(op, WithHalves(RealAndComplex()), "n alpha incx incy").Peer("cublas");
  op.Test("n=4501,0,1 alpha=0.3 alphai=-1.7");
  op.Test("n=700 alpha=2 alphai=1 incx=-2,0 incy=3").Test("n=4501 misalign=1");
  op.Test("n=2100 incx=1,-1 incy=-1 precision=f32_r").Test("n=70 alpha=0");
  op.GpuTest("n=2147483700 precision=f16_r");  // past 2^31 elements
  op.Perf("n=10240000 precision=f32_r,f64_c,f16_r").Counted("n=8192 precision=f32_r,f64_c,f16_r");
  op.Full("precision=f32_r,f64_r,f32_c,f64_c n=" + PlottedLengths());
  op.Full("precision=f32_r,f64_r n=" + TrackedLengths());
  op.Full("precision=f16_r alpha=2 n=" + TrackedLengths());
  op.Define([](const Params& p, Problem& q) { DefineAxpy(p, q, Batching::kNone); });
}

}  // namespace
}  // namespace kernelgate::ops::blas
