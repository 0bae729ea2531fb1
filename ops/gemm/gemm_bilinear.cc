#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_bilinear) {
  op.Doc("C = alpha A B + beta D.");
  DeclareGemm(op, {"f16"})
      .Test("m=17 n=40 k=24 alpha=-0.5,0.3 beta=2 layout=rc")
      .GpuTest("m=300 n=520 k=64 alpha=0.3 beta=-1.7 layout=rc")
      .Perf("layout=rc m=1920 n=2048 k=2048 broadcast=0,1")
      .Counted("layout=rc m=128 n=192 k=128")
      .Full("", CkBilinearShapes());
  op.Real("alpha", "multiplies A B", 1).Real("beta", "multiplies D", 1);
  op.Define([](const Params& p, Problem& q) {
    GemmCase gemm(p, q);
    const Tensor d = gemm.Operand("d");
    const double alpha = p.Real("alpha"), beta = p.Real("beta");
    gemm.Run(Epilogue().Scale(alpha).Add(d, beta),
             [=](const Index& i, Bounded c) { return Factor(alpha) * c + Factor(beta) * d(i); });
  });
}

}  // namespace
}  // namespace kernelgate::ops
