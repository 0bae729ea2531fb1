#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_universal_reduce) {
  op.Doc(
      "C = A B, as partial sums of K in the workspace and then their reduction. With one part "
      "there is nothing to reduce, and the GEMM writes C.");
  DeclareGemm(op, {"f16", "f32", "bf16", "i8", "f8_f16_f16", "bf16_i8_bf16", "f16_as_f8"}, {},
              "splits=3")
      .Test("m=17 n=33 k=65 layout=rc dtype=bf16_i8_bf16 splits=1")
      .Perf("dtype=bf16 layout=rr m=960 n=1024 k=8192 splits=1,4")
      .Counted("dtype=bf16 layout=rr m=128 n=128 k=256 splits=2")
      .Full("layout=rr,rc", CkSmallGemmShapes());
  op.Size("splits", "parts into which K is cut", 1);
  op.Define([](const Params& p, Problem& q) {
    GemmCase(p, q, {}).RunPlain({.split = kernels::GemmSplit::kSplitK, .splits = p["splits"]});
  });
}

}  // namespace
}  // namespace kernelgate::ops
