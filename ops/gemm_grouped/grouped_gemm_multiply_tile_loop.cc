#include "kernelgate/ops/gemm/support/groups.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(grouped_gemm_multiply_tile_loop) {
  op.Doc("C = (A B) D, element by element, for each group, with blocks that loop over tiles.");
  DeclareGroups(op, {"bf16_i8_bf16"}, {.persistent = true, .multiply = true})
      .Perf("layout=rr m=512x768x4096x768 n=128x768x512x2048 k=128x192x256x512")
      .Counted("layout=rr m=128x64x192 n=128x192x64 k=64x128x96")
      .Full("layout=rr", CkGroupedShapes());
}

}  // namespace
}  // namespace kernelgate::ops
