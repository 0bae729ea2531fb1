#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_fastgelu) {
  op.Doc("C = fastgelu(A B). An i8 C is rounded and saturated.");
  DeclareGemm(op, {"f16", "f32", "bf16", "i8"}, {.activation = true})
      .Perf("dtype=f16 layout=rc m=2560 n=2816 k=2048")
      .Counted("dtype=f16 layout=rc m=128 n=192 k=128")
      .Full("layout=rr,rc", CkGemmShapes());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q, {.activation = true});
    gemm.Run(Epilogue().FastGelu(), [=](const Index&, Bounded c) { return FastGelu(c); });
  });
}

}  // namespace
}  // namespace kernelgate::ops
