#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_reduce) {
  op.Doc(
      "C = A B, with the mean of each row and of its squares, taken before C is rounded. The GEMM "
      "sums 64 columns at a time, and a small second kernel adds those sums.");
  DeclareGemm(op, {"f16", "f32"}, {})
      .Perf("dtype=f16 layout=rc m=1280 n=2816 k=2048")
      .Counted("dtype=f16 layout=rc m=128 n=192 k=128")
      .Full("layout=rr,rc", CkSmallGemmShapes());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q, {});
    const Tensor mean = gemm.RowOutput("mean"), mean_square = gemm.RowOutput("mean_square");
    const double factor = 1 / static_cast<double>(p["n"]);
    gemm.Run(Epilogue().SumRows(mean, mean_square, factor), Unchanged);
    gemm.ExpectRowSums(mean, mean_square, factor, Unchanged);
  });
}

}  // namespace
}  // namespace kernelgate::ops
