#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_add_add_fastgelu) {
  op.Doc("C = fastgelu(A B + D0 + D1).");
  DeclareGemm(op, {"f16"})
      .Perf("dtype=f16 layout=rc m=2560 n=2816 k=2048")
      .Counted("dtype=f16 layout=rc m=128 n=192 k=128")
      .Full("layout=rr,rc", CkShapesFor110Cus());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q);
    const Tensor d0 = gemm.Operand("d0");
    const Tensor d1 = gemm.Operand("d1");
    gemm.Run(Epilogue().Add(d0).Add(d1).FastGelu(),
             [=](const Index& i, Bounded c) { return FastGelu(c + d0(i) + d1(i)); });
  });
}

}  // namespace
}  // namespace kernelgate::ops
