#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_streamk) {
  op.Doc(
      "C = A B. The k-tiles of the last one to two waves of tiles are shared evenly among the "
      "blocks, and a second kernel adds the parts in a fixed order.");
  DeclareGemm(op, {"f16", "f32", "bf16", "i8"}, {})
      .Test("m=330 n=260 k=100 dtype=f16 layout=rc")
      .Perf("dtype=f16 layout=rc m=3328 n=4096 k=4096")
      .Perf("dtype=f16 layout=rc m=16 n=2048 k=65536")
      .Counted("dtype=f16 layout=rc m=192 n=192 k=256")
      .Full("layout=rr,rc", CkGemmShapes())
      // This is not in CK's suite, and serves the comparison with cuBLAS.
      .Full("dtype=f16 layout=rr,rc", {"m=16 n=2048 k=65536"});
  op.Peer("cublas");
  op.Define([](const Params& p, Problem& q) {
    GemmCase(p, q, {}).RunPlain({.split = kernels::GemmSplit::kStreamKTwoTiles});
  });
}

}  // namespace
}  // namespace kernelgate::ops
