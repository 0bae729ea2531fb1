#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

constexpr GemmFeatures kFeatures = {.batches = true, .b_k_major = true};

KERNELGATE_OP(batched_gemm_b_scale) {
  op.Doc(
      "For each batch, C = A B for i4 weights with an f16 scale for each block_k values of a "
      "column. A scaled weight is rounded to f16.");
  DeclareGemm(op, {"f16_i4_f16"}, kFeatures)
      .Test("batches=2 m=20 n=30 k=301 layout=rc block_k=8,64,128")
      .Perf("layout=rc batches=8 m=960 n=1024 k=1024")
      .Counted("layout=rc batches=2 m=128 n=128 k=256")
      .Full("layout=rc block_k=64,128", CkBatchedShapes());
  op.Size("block_k", "values of a column that share a scale; a multiple of 8", 128);
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q, kFeatures);
    gemm.product().AddScales(q, {.n = 1, .k = p["block_k"]});
    gemm.RunPlain();
  });
}

}  // namespace
}  // namespace kernelgate::ops
