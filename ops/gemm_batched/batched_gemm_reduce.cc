#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(batched_gemm_reduce) {
  op.Doc("C = A B for each batch, with the sum of each row and of its squares, as in gemm_reduce.");
  DeclareGemm(op, {"f16"}, {.batches = true})
      .Perf("layout=rc batches=8 m=960 n=1024 k=1024")
      .Counted("layout=rc batches=2 m=128 n=128 k=128")
      .Full("", CkBatchedShapesAndCubes());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q, {.batches = true});
    const Tensor sum = gemm.RowOutput("sum"), sum_square = gemm.RowOutput("sum_square");
    gemm.Run(Epilogue().SumRows(sum, sum_square), Unchanged);
    gemm.ExpectRowSums(sum, sum_square, 1, Unchanged);
  });
}

}  // namespace
}  // namespace kernelgate::ops
