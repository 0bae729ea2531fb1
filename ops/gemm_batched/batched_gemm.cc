#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(batched_gemm) {
  op.Doc("C = A B for each batch.");
  DeclareGemm(op, {"f16", "f32", "bf16", "i8"}, {.batches = true})
      .GpuTest("batches=70000 m=8 n=8 k=8 dtype=f16 layout=rc")
      .GpuTest("batches=3 m=264 n=520 k=136 dtype=f16 layout=rr,cr,cc")
      .Perf("dtype=f16 layout=rc,cr batches=8 m=960 n=1024 k=1024")
      .Counted("dtype=f16 layout=rc batches=2 m=128 n=128 k=128")
      .Full("", B16());
  op.Peer("cublas");
  op.Define([](const Params& p, Problem& q) { GemmCase(p, q, {.batches = true}).RunPlain(); });
}

}  // namespace
}  // namespace kernelgate::ops
