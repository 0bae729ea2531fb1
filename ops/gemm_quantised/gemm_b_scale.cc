#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

constexpr GemmFeatures kFeatures = {.b_k_major = true};

KERNELGATE_OP(gemm_b_scale) {
  op.Doc(
      "C = A B for i4 weights with an f16 scale for each block_k values of a column. A scaled "
      "weight is rounded to f16.");
  DeclareGemm(op, {"f16_i4_f16"}, kFeatures)
      .Test("m=20 n=30 k=301 layout=rc block_k=8,64,128")
      .Perf("layout=rc m=1920 n=2048 k=2048")
      .Counted("layout=rc m=128 n=128 k=256")
      .Full("layout=rc", CkBatchedShapes(/*batched=*/false));
  op.Size("block_k", "values of a column that share a scale; a multiple of 8", 128);
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q, kFeatures);
    gemm.product().AddScales(q, {.n = 1, .k = p["block_k"]});
    gemm.RunPlain();
  });
}

}  // namespace
}  // namespace kernelgate::ops
