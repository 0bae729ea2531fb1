#include "kernelgate/ops/gemm/support/chain.h"

#include <algorithm>
#include <array>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/ops/gemm/support/gemm_case.h"
#include "kernelgate/testing/tabulate.h"

namespace kernelgate::ops {
namespace {

void Define(const Params& p, Problem& q, bool operands) {
  const int64_t batches = p["batches"], m = p["m"], n = p["n"], o = p["o"];
  const Product first(p, q, {batches, m, n, p["k"], p["lda"], p["ldb"]}, false);
  const MatrixLayout b1_layout = {batches, n, o, p.Choice("layout")[2] == 'r', p["ldb"]};
  const MatrixLayout c_layout = {batches, m, o, true, p["ldc"]};
  const Tensor b1 = q.In("b1", kF16, b1_layout.shape(), b1_layout.options());
  std::optional<Tensor> d0, d1;
  Epilogue after_first, after_second;
  if (operands) {
    after_first.Add(d0.emplace(q.In("d0", kF16, {batches, m, n}))).Relu();
    after_second.Add(d1.emplace(q.In("d1", kF16, c_layout.shape(), c_layout.options())));
  }
  const Tensor c = q.Out("c", kF16, c_layout.shape(), c_layout.options());
  if (!q.ok()) return;
  if (!kernels::ProductFits(batches * m, n + 8)) return q.Invalid("the first result is too large");

  const int64_t pitch = kernels::CeilDiv(n, 8) * 8;
  const Tensor between = q.Workspace(batches * m * pitch * SizeOf(kF16));
  const auto describe = [=](Pointers pointers) {
    std::array<kernels::GemmProblem, 2> gemms = {first.Describe(pointers)};
    gemms[0].c = {kF16, DataOf(between, pointers), pitch, 1, m * pitch};
    gemms[1] = kernels::GemmProblem{
        .m = m,
        .n = o,
        .k = n,
        .batches = batches,
        .a = {kF16, gemms[0].c.data, pitch, true, m * pitch},
        .b = AsOperand(b1, b1_layout.row_major, !b1_layout.row_major, pointers),
        .c = AsResult(c, pointers)};
    after_first.Describe(pointers, gemms[0]);
    after_second.Describe(pointers, gemms[1]);
    return gemms;
  };
  int64_t most = 0;
  for (const kernels::GemmProblem& gemm : describe(Pointers::kNull)) {
    int64_t bytes = 0;
    if (!Accepted(QueryGemmWorkspace({&gemm, 1}, WithVariant(p), bytes), q)) return;
    most = std::max(most, bytes);
  }
  const LaunchOptions launch(q, WithVariant(p), most);
  q.Launch([=](Stream stream) {
    const auto gemms = describe(Pointers::kReal);
    const LaunchStatus status = Gemm(gemms[0], launch.options(), stream);
    return status.ok() ? Gemm(gemms[1], launch.options(), stream) : status;
  });

  q.ExpectSlices(c, {2}, [=](const Slice& row) {
    const std::vector<Bounded> inner = Tabulate(n, [&](int64_t j) {
      const Index at(row[0][0], row[0][1], j);
      return StoredAs(kF16, d0 ? Relu(first(at) + (*d0)(at)) : first(at));
    });
    return [=](const Index& at) {
      const Bounded sum = Sum(n, [&](int64_t j) { return inner[j] * b1(at[0], j, at[2]); });
      return d1 ? sum + (*d1)(at) : sum;
    };
  });
  q.Exact();
  q.Flops(first.flops() + 2.0 * static_cast<double>(batches * m * n) * static_cast<double>(o));
}

}  // namespace

DefaultCases DeclareChain(Op& op, bool operands) {
  op.Choice("dtype", {"f16"})
      .Choice("layout", {"rcr", "rcc"}, "whether A, B0 and B1 are row- or column-major");
  op.Size("batches", "chains of the same sizes")
      .Size("m", "rows of A and C")
      .Size("n", "columns of B0, and rows of B1")
      .Size("k", "columns of A")
      .Size("o", "columns of B1 and C")
      .Size("lda", "leading dimension of A; 0 is packed", 0)
      .Size("ldb", "leading dimension of B0 and B1; 0 is packed", 0)
      .Size("ldc", "leading dimension of C; 0 is packed", 0);
  DeclareTiles(op);
  op.Define([operands](const Params& p, Problem& q) { Define(p, q, operands); });

  DefaultCases cases(op);
  cases.Test("batches=1 m=1 n=1 k=1 o=1").Test("batches=0,2 m=3 n=0,5 k=7 o=2 layout=rcr");
  cases.Test("batches=2 m=17 n=33 k=65 o=71 lda=83 ldb=89 ldc=97")
      .Test("batches=2 m=72 n=80 k=32 o=72");
  op.GpuTest("batches=3 m=520 n=264 k=200 o=328");
  return cases.Full(
      "", {"batches=8 m=960 n=1024 k=1024 o=1024", "batches=8 m=1920 n=2048 k=2048 o=2048",
           "batches=4 m=3840 n=4096 k=4096 o=4096", "batches=2 m=7680 n=8192 k=8192 o=8192"});
}

}  // namespace kernelgate::ops
