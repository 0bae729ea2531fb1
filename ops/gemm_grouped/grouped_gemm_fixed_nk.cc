#include "kernelgate/ops/gemm/support/groups.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(grouped_gemm_fixed_nk) {
  op.Doc("C = A B for each group, in one launch. Only m differs.");
  DeclareGroups(op, {"f16", "bf16_i8_bf16", "f16_f8_f16", "f16_i8_f16"}, {.fixed_nk = true})
      .Perf("dtype=f16,bf16_i8_bf16 layout=rc m=960x960x960x960 n=2048 k=2048")
      .Counted("dtype=f16,bf16_i8_bf16 layout=rc m=128x64x192 n=128 k=96")
      .Full("layout=rr,rc", CkFixedNkShapes());
  op.Peer("cublas");
}

}  // namespace
}  // namespace kernelgate::ops
