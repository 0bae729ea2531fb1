#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_bias_add_reduce) {
  op.Doc("C = A B + bias + D, with the mean of each row and of its squares, as in gemm_reduce.");
  DeclareGemm(op, {"f16"})
      .Perf("layout=rc m=2560 n=2816 k=2048")
      .Counted("layout=rc m=128 n=192 k=128")
      .Full("layout=rr,rc", CkShapesFor110Cus());
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q);
    const Tensor bias = gemm.Bias("bias"), d = gemm.Operand("d");
    const Tensor mean = gemm.RowOutput("mean"), mean_square = gemm.RowOutput("mean_square");
    const double factor = 1 / static_cast<double>(p["n"]);
    const auto formula = [=](const Index& i, Bounded c) { return c + bias(i) + d(i); };
    gemm.Run(Epilogue().Add(bias).Add(d).SumRows(mean, mean_square, factor), formula);
    gemm.ExpectRowSums(mean, mean_square, factor, formula);
  });
}

}  // namespace
}  // namespace kernelgate::ops
