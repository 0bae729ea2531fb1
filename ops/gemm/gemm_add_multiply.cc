#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_add_multiply) {
  op.Doc("C = (A B + D0) D1, element by element. An i8 C is rounded and saturated.");
  DeclareGemm(op, {"f16", "f32", "bf16", "i8"})
      .Perf("dtype=f16 layout=rc m=2560 n=2816 k=2048")
      .Counted("dtype=f16 layout=rc m=128 n=192 k=128")
      .Full("layout=rr,rc", CkShapesFor110Cus());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q);
    const Tensor d0 = gemm.Operand("d0");
    const Tensor d1 = gemm.Operand("d1");
    gemm.Run(Epilogue().Add(d0).Multiply(d1),
             [=](const Index& i, Bounded c) { return (c + d0(i)) * d1(i); });
  });
}

}  // namespace
}  // namespace kernelgate::ops
