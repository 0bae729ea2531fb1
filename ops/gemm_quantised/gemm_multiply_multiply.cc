#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_multiply_multiply) {
  op.Doc(
      "C = (A B) D0 D1, element by element, for a row-major D0 and a column-major D1 in f32. An i8 "
      "C is rounded and saturated.");
  DeclareGemm(op, UniversalTypes({"f8_f8_bf16", "i8_i8_bf16", "i8_i8_f16", "f8_f8_f16"}))
      .Perf("dtype=f8_f8_bf16 layout=rc m=2560 n=2816 k=2048")
      .Counted("dtype=f8_f8_bf16,i8_i8_f16 layout=rc m=128 n=192 k=128")
      .Full("layout=rr,rc", CkShapesFor110Cus());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q);
    const Tensor d0 = gemm.Operand("d0", kF32), d1 = gemm.Operand("d1", kF32, /*row_major=*/false);
    gemm.Run(Epilogue().Multiply(d0).Multiply(d1),
             [=](const Index& i, Bounded c) { return c * d0(i) * d1(i); });
  });
}

}  // namespace
}  // namespace kernelgate::ops
