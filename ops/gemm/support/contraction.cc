#include "kernelgate/ops/gemm/support/contraction.h"

#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

// Returns strides that pack each of a tensor's two pairs of axes, so that each pair counts as one
// axis.
TensorOptions Paired(const Shape& rows, const Shape& columns, bool row_major) {
  const int64_t across = columns[0] * columns[1], down = rows[0] * rows[1];
  return {.strides = row_major ? Shape{rows[1] * across, across, columns[1], 1}
                               : Shape{rows[1], 1, columns[1] * down, down}};
}

void Define(const Params& p, Problem& q, bool bilinear) {
  const Shape &m = p.List("m"), &n = p.List("n"), &k = p.List("k");
  for (const Shape& pair : {m, n, k}) {
    if (pair.size() != 2 || pair[0] > 1 << 15 || pair[1] > 1 << 15)
      return q.Invalid("m, n and k must each be two extents of at most 32768");
  }
  const DType type = p.type();
  const bool a_rows = p.Choice("layout")[0] == 'r', b_rows = p.Choice("layout")[1] == 'r';
  const Tensor a = q.In("a", type, {m[0], m[1], k[0], k[1]}, Paired(m, k, a_rows));
  const Tensor b = q.In("b", type, {k[0], k[1], n[0], n[1]}, Paired(k, n, b_rows));
  const Shape shape = {m[0], m[1], n[0], n[1]};
  const std::optional<Tensor> d = bilinear ? std::optional(q.In("d", type, shape)) : std::nullopt;
  const Tensor e = q.Out("e", type, shape);
  if (!q.ok()) return;

  const double alpha = p.Real("alpha"), beta = bilinear ? p.Real("beta") : 0;
  const int64_t rows = m[0] * m[1], columns = n[0] * n[1], depth = k[0] * k[1];
  const auto describe = [=](Pointers pointers) {
    kernels::GemmProblem problem = {
        .m = rows,
        .n = columns,
        .k = depth,
        .a = {type, DataOf(a, pointers), a_rows ? depth : rows, a_rows},
        .b = {type, DataOf(b, pointers), b_rows ? columns : depth, !b_rows},
        .alpha = alpha,
        .c = {type, DataOf(e, pointers), columns}};
    if (d)
      problem.epilogue[0] = {
          kernels::GemmCombine::kAdd, {type, DataOf(*d, pointers), columns}, beta};
    return problem;
  };
  const kernels::GemmProblem problem = describe(Pointers::kNull);
  int64_t bytes = 0;
  if (!Accepted(QueryGemmWorkspace({&problem, 1}, WithVariant(p), bytes), q)) return;
  const LaunchOptions launch(q, WithVariant(p), bytes);
  q.Launch(
      [=](Stream stream) { return Gemm(describe(Pointers::kReal), launch.options(), stream); });

  q.Expect(e, [=, inner = k[1]](const Index& i) {
    const Bounded sum = Sum(depth, [&](int64_t j) {
      return a(i[0], i[1], j / inner, j % inner) * b(j / inner, j % inner, i[2], i[3]);
    });
    return d ? Factor(alpha) * sum + Factor(beta) * (*d)(i) : Factor(alpha) * sum;
  });
  q.ComputeType(type);
  if (Epilogue().Scale(alpha).IsExact() && Epilogue().Scale(beta).IsExact()) q.Exact();
  q.Flops(2.0 * static_cast<double>(rows * columns) * static_cast<double>(depth));
}

}  // namespace

DefaultCases DeclareContraction(Op& op, bool bilinear) {
  DeclareTypesAndLayouts(op, {"f32", "f64"});
  op.List("m", "the extents m0 and m1").List("n", "n0 and n1").List("k", "k0 and k1");
  op.Real("alpha", "multiplies the sum", 1);
  if (bilinear) op.Real("beta", "multiplies D", 1);
  op.Define([bilinear](const Params& p, Problem& q) { Define(p, q, bilinear); });

  DefaultCases cases(op);
  const std::string factors = bilinear ? " alpha=-0.5 beta=2" : " alpha=-0.5";
  cases.Test("m=1x1,0x3 n=1x1 k=1x1,2x0 layout=rr").Test("m=3x7 n=5x7 k=3x11" + factors);
  cases.Test("m=9x16 n=17x8 k=4x6 layout=rr alpha=0.3");
  cases.GpuTest("m=37x31 n=29x41 k=23x19" + factors)
      .GpuTest("m=32x40 n=48x32 k=16x64 layout=rr,cc");
  return cases.Full("layout=rr", {"m=128x128 n=128x128 k=128x128"});
}

}  // namespace kernelgate::ops
