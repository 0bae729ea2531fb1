#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_universal_streamk) {
  op.Doc(
      "C = A B, on a grid that just fills the device. With stream-K, the k-tiles of the last, "
      "partial wave of tiles are shared among all blocks, or those of that wave and the one "
      "before.");
  DeclareGemm(op, UniversalTypes(), {}, "strategy=one_tile")
      .Test("m=330 n=260 k=100 dtype=f16 layout=rc")
      .GpuTest("m=2600 n=2200 k=416 dtype=f16 layout=rc")
      .Perf("dtype=f16 layout=rc m=1280 n=2816 k=2048")
      .Counted("dtype=f16 layout=rc m=320 n=256 k=128")
      .Full("layout=rr,rc", CkSmallGemmShapes());
  op.Choice("strategy", {"data_parallel", "one_tile", "two_tile"}, "which tiles are shared");
  op.Define([](const Params& p, Problem& q) {
    using enum kernels::GemmSplit;
    const std::string& strategy = p.Choice("strategy");
    const auto split = strategy == "one_tile"   ? kStreamKOneTile
                       : strategy == "two_tile" ? kStreamKTwoTiles
                                                : kNone;
    GemmCase(p, q, {}).RunPlain({.split = split, .persistent = true});
  });
}

}  // namespace
}  // namespace kernelgate::ops
