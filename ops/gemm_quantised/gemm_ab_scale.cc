#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_ab_scale) {
  op.Doc(
      "C = A B for f8 operands with an f32 scale for each block: 128 by 128 of B, and block_m by "
      "128 of A.");
  DeclareGemm(op, {"f8_f8_bf16"}, {}, "block_m=1,128")
      .Test("m=130 n=20 k=300 layout=rc block_m=1,7,128")
      .Perf("layout=rc m=1920 n=2048 k=2048 block_m=1")
      .Counted("layout=rc m=128 n=192 k=256 block_m=1")
      .Full("layout=rc block_m=1,128", CkBatchedShapes(/*batched=*/false));
  op.Size("block_m", "rows of A that share their scales");
  op.Define([](const Params& p, Problem& q) {
    if (p["block_m"] == 0) return q.Invalid("block_m must be at least 1");
    GemmCase gemm(p, q, {});
    gemm.product().AddScales(q, {p["block_m"], 128, 128});
    gemm.RunPlain();
  });
}

}  // namespace
}  // namespace kernelgate::ops
