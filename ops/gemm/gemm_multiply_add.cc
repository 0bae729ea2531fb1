#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_multiply_add) {
  op.Doc("C = (A B) D0 + D1, element by element. With f8 weights, D0 and D1 are f32.");
  DeclareGemm(op, {"f16", "f16_f8_f16"})
      .Perf("dtype=f16 layout=rc m=2560 n=2816 k=2048")
      .Counted("dtype=f16 layout=rc m=128 n=192 k=128")
      .Full("layout=rr,rc", CkShapesFor110Cus());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q);
    const DType type = gemm.product().types().b == kF8 ? kF32 : kF16;
    const Tensor d0 = gemm.Operand("d0", type);
    const Tensor d1 = gemm.Operand("d1", type);
    gemm.Run(Epilogue().Multiply(d0).Add(d1),
             [=](const Index& i, Bounded c) { return c * d0(i) + d1(i); });
  });
}

}  // namespace
}  // namespace kernelgate::ops
