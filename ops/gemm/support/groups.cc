#include "kernelgate/ops/gemm/support/groups.h"

#include "kernelgate/kernels/peers/cublas.h"

namespace kernelgate::ops {
namespace {

struct Group {
  Product product;
  Epilogue epilogue;
  Tensor c;
};

std::vector<ProductSizes> SizesOfGroups(const Params& p, Problem& q, GroupFeatures features) {
  const Shape& m = p.List("m");
  std::vector<ProductSizes> groups;
  for (size_t i = 0; i < m.size(); ++i) {
    const auto item = [&](const std::string& name) -> int64_t {
      const Shape& list = p.List(name);
      if (list.size() == 1 || list.size() == m.size()) return list[list.size() == 1 ? 0 : i];
      q.Invalid(name + " must have one item, or as many as m");
      return 0;
    };
    groups.push_back({.m = m[i],
                      .n = features.fixed_nk ? p["n"] : item("n"),
                      .k = features.fixed_nk ? p["k"] : item("k"),
                      .lda = item("lda"),
                      .ldb = item("ldb"),
                      .ldc = item("ldc"),
                      .suffix = std::to_string(i)});
  }
  return groups;
}

Group DefineGroup(const Params& p, Problem& q, GroupFeatures features, const ProductSizes& sizes) {
  const Product product(p, q, sizes, features.multiply || features.fast_gelu);
  const MatrixLayout layout = {{}, sizes.m, sizes.n, true, sizes.ldc};
  Epilogue epilogue;
  std::optional<Tensor> d;
  if (features.multiply)
    epilogue.Multiply(
        d.emplace(q.In("d" + sizes.suffix, product.types().c, layout.shape(), layout.options())));
  if (features.fast_gelu) epilogue.FastGelu();
  const Tensor c = q.Out("c" + sizes.suffix, product.types().c, layout.shape(), layout.options());
  q.Expect(c, [=](const Index& at) {
    const Bounded value = d ? product(at) * (*d)(at) : product(at);
    return features.fast_gelu ? FastGelu(value) : value;
  });
  return {product, epilogue, c};
}

std::vector<kernels::GemmProblem> Describe(const std::vector<Group>& groups, Pointers pointers) {
  std::vector<kernels::GemmProblem> problems;
  for (const Group& group : groups) {
    kernels::GemmProblem& problem = problems.emplace_back(group.product.Describe(pointers));
    problem.c = AsResult(group.c, pointers);
    group.epilogue.Describe(pointers, problem);
  }
  return problems;
}

void Define(const Params& p, Problem& q, GroupFeatures features) {
  std::vector<Group> groups;
  double flops = 0;
  for (const ProductSizes& sizes : SizesOfGroups(p, q, features)) {
    flops += groups.emplace_back(DefineGroup(p, q, features, sizes)).product.flops();
  }
  if (!q.ok()) return;
  q.Flops(flops);
  if (!features.fast_gelu) q.Exact();

  if (p.variant() == "cublas") {
    const Tensor workspace = q.Workspace(kernels::kCublasWorkspaceBytes);
    return q.Launch([=](Stream stream) {
      LaunchStatus status;
      for (const kernels::GemmProblem& problem : Describe(groups, Pointers::kReal)) {
        if (status.ok()) status = CublasGemm(problem, workspace.device(), stream);
      }
      return status;
    });
  }
  const kernels::GemmOptions options = WithVariant(p, {.persistent = features.persistent});
  int64_t bytes = 0;
  if (!Accepted(QueryGemmWorkspace(Describe(groups, Pointers::kNull), options, bytes), q)) return;
  const LaunchOptions launch(q, options, bytes);
  q.Setup([=](Stream stream) {
    return PrepareGroupedGemm(Describe(groups, Pointers::kReal), launch.options(), stream);
  });
  q.Launch([=](Stream stream) {
    return GroupedGemm(Describe(groups, Pointers::kReal), launch.options(), stream);
  });
}

}  // namespace

DefaultCases DeclareGroups(Op& op, const std::vector<std::string>& types, GroupFeatures features) {
  DeclareTypesAndLayouts(op, types);
  op.List("m", "rows of each group's A and C");
  if (features.fixed_nk) {
    op.Size("n", "columns of every B and C").Size("k", "length of every sum");
  } else {
    op.List("n", "columns of each B and C; one item serves all").List("k", "length of each sum");
  }
  op.List("lda", "leading dimensions of A; 0 is packed", Shape{0})
      .List("ldb", "leading dimensions of B; 0 is packed", Shape{0})
      .List("ldc", "leading dimensions of C; 0 is packed", Shape{0});
  op.Define([features](const Params& p, Problem& q) { Define(p, q, features); });

  DefaultCases cases(op);
  const std::string first = " dtype=" + types.front();
  cases.Test("m=1,0,0x0,0x5x0 n=3 k=7 layout=rr" + first);
  cases.Test("m=17x0x70x1 n=33 k=65 lda=83 ldb=89x65x67x80 ldc=97x33x40x35 layout=rr,rc");
  // This has more tiles than the emulator holds at once.
  cases.Test("m=200x136x72x400 n=136 k=16 layout=cc" + first);
  cases.GpuTest("m=333x140x515 n=261 k=333 lda=601x602x608 ldb=608x603x606 ldc=264");
  if (!features.fixed_nk) cases.Test("m=17x40x3x9x66 n=33x0x130x8x1 k=65x16x1x0x97 layout=cr");
  op.GpuTest("m=1000x0x2056x8x3000 n=1096 k=400 layout=rr,cc" + first);
  cases.GpuTest(features.fixed_nk ? "m=1021x77x2056 n=1031 k=523 layout=rc"
                                  : "m=1000x2056x8 n=1096x64x2048 k=400x1040x16 layout=rc,cr");
  return cases;
}

}  // namespace kernelgate::ops
