#include "kernelgate/ops/blas/support/reductions.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_dotc) {
  op.Doc("The sum of conj(x[i]) y[i].");
  Declare(op, ComplexOnly(), "n incx incy").Peer("cublas");
  op.Test("n=4501,0,1").Test("n=700 incx=-2 incy=3");
  op.Perf("n=10240000 precision=f32_c").Counted("n=8192 precision=f32_c");
  op.Full("n=" + PlottedLengths());
  op.Define([](const Params& p, Problem& q) { DefineDot(p, q, /*conjugate=*/true); });
}

}  // namespace
}  // namespace kernelgate::ops::blas
