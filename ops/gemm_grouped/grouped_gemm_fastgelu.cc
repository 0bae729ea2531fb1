#include "kernelgate/ops/gemm/support/groups.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(grouped_gemm_fastgelu) {
  op.Doc("C = fastgelu(A B) for each group, in one launch.");
  DeclareGroups(op, {"f16"}, {.fast_gelu = true})
      .Perf("layout=rc m=512x768x4096x768 n=128x768x512x2048 k=128x192x256x512")
      .Counted("layout=rc m=128x64x192 n=128x192x64 k=64x128x96")
      .Full("layout=rr,rc", CkGroupedShapes());
}

}  // namespace
}  // namespace kernelgate::ops
