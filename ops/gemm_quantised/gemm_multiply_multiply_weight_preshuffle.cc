#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_multiply_multiply_weight_preshuffle) {
  op.Doc(
      "As gemm_multiply_multiply, with B rearranged beforehand, untimed, so that each k-tile that "
      "the matrix instructions take is one piece of memory.");
  DeclareGemm(op, {"f8_f8_f16", "f8_f8_bf16"})
      .Test("dtype=f8_f8_f16 layout=rc m=8 n=130 k=128")
      .Perf("dtype=f8_f8_bf16 layout=rc m=2560 n=2816 k=2048")
      .Counted("dtype=f8_f8_bf16 layout=rc m=128 n=192 k=256")
      .Full("layout=rc", CkShapesFor110Cus());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q);
    const Tensor d0 = gemm.Operand("d0", kF32), d1 = gemm.Operand("d1", kF32, /*row_major=*/false);
    gemm.RunPreshuffled(Epilogue().Multiply(d0).Multiply(d1),
                        [=](const Index& i, Bounded c) { return c * d0(i) * d1(i); });
  });
}

}  // namespace
}  // namespace kernelgate::ops
