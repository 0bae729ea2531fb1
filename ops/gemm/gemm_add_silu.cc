#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_add_silu) {
  op.Doc("C = silu(A B + D), with i8 weights.");
  DeclareGemm(op, {"f16_i8_f16", "bf16_i8_bf16"})
      .Perf("dtype=f16_i8_f16 layout=rr m=2560 n=2816 k=2048")
      .Counted("dtype=f16_i8_f16 layout=rr m=128 n=192 k=128")
      .Full("layout=rr,rc", CkShapesFor110Cus());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q);
    const Tensor d = gemm.Operand("d");
    gemm.Run(Epilogue().Add(d).Silu(), [=](const Index& i, Bounded c) { return Silu(c + d(i)); });
  });
}

}  // namespace
}  // namespace kernelgate::ops
