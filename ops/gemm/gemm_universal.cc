#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm_universal) {
  op.Doc(
      "C = A B, in every mix of types, with optional split-K. i4 weights are signed, two to a byte "
      "of B with the first in the low bits. The FNUZ types run on gfx942 alone.");
  const std::string fnuz =
      "f8fnuz_f8fnuz_bf16,f8fnuz_bf8fnuz_bf16,bf8fnuz_f8fnuz_bf16,bf8fnuz_bf8fnuz_bf16";
  const std::string any_layout = "f32,f16,bf16,i8,f8_f16_f16,f16_f8_f16,f16_as_f8,f8_f8_bf16";
  DeclareGemm(
      op,
      UniversalTypes({"f8_f8_bf16", "f16_i4_f16", "bf16_i4_bf16", "f8fnuz_f8fnuz_bf16",
                      "f8fnuz_bf8fnuz_bf16", "bf8fnuz_f8fnuz_bf16", "bf8fnuz_bf8fnuz_bf16"}),
      {})
      .Test("m=17 n=33 k=65 layout=cr dtype=" + fnuz)
      .Test("m=20 n=24 k=333 layout=rc splits=3")
      .Test("m=17 n=33 k=65 layout=cr dtype=f8_f16_f16,f16_as_f8,f8_f8_bf16")
      .Perf("dtype=f8_f8_bf16,f16_i4_f16 layout=rc m=2048 n=2048 k=2048")
      .Counted("dtype=f16_f8_f16,f16_as_f8,f8_f8_bf16,f16_i4_f16 layout=rc m=128 n=192 k=128")
      .Full("layout=rc dtype=f16_i4_f16,bf16_i4_bf16," + any_layout, CkSmallGemmShapes())
      .Full("layout=rr dtype=" + any_layout, CkSmallGemmShapes())
      // These are not in CK's suite, and serve the comparison with cuBLASLt.
      .Full("layout=rc dtype=f8_f8_bf16", CkGemmShapes());
  op.Test("m=144 n=136 k=160 layout=rc dtype=f8_f8_bf16,f8fnuz_bf8fnuz_bf16 variant=tile128x128");
  op.GpuTest("m=1100 n=2200 k=1008 dtype=f8_f8_bf16 layout=rc splits=0,1,3");
  op.Peer("cublas");
  op.Size("splits", "parts into which K is cut; with 0, the planner chooses", 1);
  op.Define([](const Params& p, Problem& q) {
    const kernels::GemmOptions split = {.split = kernels::GemmSplit::kSplitK,
                                        .splits = p["splits"]};
    GemmCase(p, q, {}).RunPlain(p["splits"] == 0 ? kernels::GemmOptions{} : split);
  });
}

}  // namespace
}  // namespace kernelgate::ops
