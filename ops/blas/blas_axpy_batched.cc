#include "kernelgate/ops/blas/support/elementwise.h"

namespace kernelgate::ops::blas {
namespace {

KERNELGATE_OP(blas_axpy_batched) {
  op.Doc(
      "y = alpha x + y, for each pair of vectors in two tables of pointers. That of x lists its "
      "vectors from last to first.");
  Declare(op, WithHalves(RealAndComplex()), "n batch_count alpha incx incy");
  op.Test("n=2101 batch_count=3 alpha=0.3 alphai=-1.7");
  op.Test("n=50 batch_count=5 alpha=2 incx=-2 incy=3");
  op.Test("n=0,9 batch_count=0,1 precision=f32_r");
  op.GpuTest("n=3 batch_count=70000 precision=f32_r");
  op.Perf("n=4096 batch_count=4096 precision=f32_r");
  op.Counted("n=4096 batch_count=3 precision=f32_r");
  op.Full("n=4096 precision=f32_r batch_count=1,16,64,256," + Multiples(512, 32));
  op.Define([](const Params& p, Problem& q) { DefineAxpy(p, q, Batching::kPointers); });
}

}  // namespace
}  // namespace kernelgate::ops::blas
