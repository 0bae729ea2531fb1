#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_splitk) {
  op.Doc(
      "C = A B, with K cut into parts that different blocks sum. A second kernel adds the parts in "
      "a fixed order.");
  DeclareGemm(op, {"f16", "f32", "f8_f16_f16", "f16_f8_f16"}, {}, "splits=4")
      .Test("m=20 n=24 k=0,5,333 dtype=f16 layout=rc splits=1,2,7,1000")
      .Perf("dtype=f16 layout=rc m=16 n=2048 k=65536 splits=8")
      .Perf("dtype=f16 layout=rc m=960 n=2048 k=2048 splits=4")
      .Counted("dtype=f16 layout=rc m=128 n=128 k=512 splits=4")
      .Full("dtype=f32,f16 splits=4", CkSmallGemmShapes())
      .Full("dtype=f8_f16_f16,f16_f8_f16 layout=rr splits=16", CkMixedTypeShapes())
      // This is not in CK's suite, and serves the comparison with cuBLAS.
      .Full("dtype=f16 layout=rr,rc splits=8", {"m=16 n=2048 k=65536"});
  op.Peer("cublas");
  op.Size("splits", "parts into which K is cut");
  op.Define([](const Params& p, Problem& q) {
    GemmCase(p, q, {}).RunPlain({.split = kernels::GemmSplit::kSplitK, .splits = p["splits"]});
  });
}

}  // namespace
}  // namespace kernelgate::ops
