#include <string>
#include <utility>

#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

void AddBurn(DefaultCases& cases) {
  const auto add = [&](const std::string& sizes) { cases.Suite("burn", "dtype=f16 " + sizes); };
  for (const auto& [batches, side] : {std::pair("1", "6144"),
                                      {"2", "5000"},
                                      {"4,1", "4096"},
                                      {"4", "2048"},
                                      {"8", "1024"},
                                      {"16", "512"},
                                      {"32", "256"}}) {
    add(std::string("layout=rr batches=") + batches + " m=" + side + " n=" + side + " k=" + side);
  }
  // A matrix of one column is the same in either layout, and only as a column are its rows aligned.
  add("layout=rc batches=1,2 m=8192 n=1 k=8192");
  add("layout=rr batches=1,2 m=1 n=8192 k=8192");
  add("layout=rr batches=4096 m=1 n=4096 k=4096 share_b=1");
  add("layout=rc batches=1 m=1 n=1 k=8192");
  add("layout=cr batches=1 m=16384 n=16384 k=1");
  add("layout=cr batches=4 m=8192 n=8192 k=1");
}

KERNELGATE_OP(batched_gemm) {
  op.Doc("C = A B for each batch.");
  DefaultCases cases = DeclareGemm(op, {"f16", "f32", "bf16", "i8"}, {.batches = true});
  cases.Test("batches=19 m=1 n=24 k=16 share_b=1 dtype=f16 layout=rr,cr")
      .GpuTest("batches=70000 m=8 n=8 k=8 dtype=f16 layout=rc")
      .GpuTest("batches=3 m=264 n=520 k=136 dtype=f16 layout=rr,cr,cc")
      .Perf("dtype=f16 layout=rc,cr batches=8 m=960 n=1024 k=1024")
      .Suite("buddy", "dtype=f32 layout=rr batches=128 m=256 n=256 k=256")
      .Counted("dtype=f16 layout=rc batches=2 m=128 n=128 k=128")
      .Full("", CkBatchedShapesAndCubes());
  AddBurn(cases);
  op.Peer("cublas");
  op.Define([](const Params& p, Problem& q) { GemmCase(p, q, {.batches = true}).RunPlain(); });
}

}  // namespace
}  // namespace kernelgate::ops
