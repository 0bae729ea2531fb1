#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_universal_batched) {
  op.Doc("C = A B for each batch, with optional split-K.");
  DeclareGemm(op, {"bf16", "f8_f8_bf16"}, {.batches = true}, "splits=1,2")
      .Perf("dtype=f8_f8_bf16 layout=rc batches=8 m=1920 n=2048 k=2048")
      .Counted("layout=rc batches=2 m=128 n=128 k=128")
      .Full("layout=rr,rc", CkBatchedShapesAndCubes());
  op.Peer("cublas");
  op.Size("splits", "parts into which K is cut", 1);
  op.Define([](const Params& p, Problem& q) {
    GemmCase(p, q, {.batches = true})
        .RunPlain({.split = kernels::GemmSplit::kSplitK, .splits = p["splits"]});
  });
}

}  // namespace
}  // namespace kernelgate::ops
