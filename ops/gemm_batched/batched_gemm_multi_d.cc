#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

constexpr GemmFeatures kFeatures = {.batches = true, .operands = true};

KERNELGATE_OP(batched_gemm_multi_d) {
  op.Doc(
      "C = A B + D0 + D1 for each batch, with as many of the two as \"operands\" says. With none, "
      "it is batched_gemm.");
  DeclareGemm(op, {"f16", "i8"}, kFeatures, "operands=2")
      .Test("batches=2 m=17 n=33 k=65 layout=rc operands=0,1")
      .Perf("dtype=f16 layout=rc batches=8 m=960 n=1024 k=1024 operands=0,2")
      .Counted("dtype=f16 layout=rc batches=2 m=128 n=128 k=128 operands=2")
      .Full("", CkBatchedShapesAndCubes());
  op.Size("operands", "how many Ds are added, up to 2", 0);
  op.Define([](const Params& p, Problem& q) {
    if (p["operands"] == 0) return GemmCase(p, q, {.batches = true}).RunPlain();
    if (p["operands"] > 2) return q.Invalid("operands must be 0, 1 or 2");
    GemmCase gemm(p, q, kFeatures);
    std::vector<Tensor> ds;
    Epilogue epilogue;
    while (std::ssize(ds) < p["operands"])
      epilogue.Add(ds.emplace_back(gemm.Operand(ds.empty() ? "d0" : "d1")));
    gemm.Run(epilogue, [=](const Index& i, Bounded c) {
      for (const Tensor& d : ds) c = c + d(i);
      return c;
    });
  });
}

}  // namespace
}  // namespace kernelgate::ops
