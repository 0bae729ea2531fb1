#include "kernelgate/ops/gemm/support/chain.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(batched_gemm_gemm) {
  op.Doc(
      "C = (A B0) B1 for each batch. It is two launches, with the first result in f16 between "
      "them: to be fused, a block would have to keep whole rows of C, or compute its rows of A B0 "
      "again for each tile.");
  DeclareChain(op, /*operands=*/false)
      .Perf("layout=rcr batches=8 m=960 n=1024 k=1024 o=1024")
      .Counted("layout=rcr batches=2 m=128 n=128 k=64 o=64");
}

}  // namespace
}  // namespace kernelgate::ops
