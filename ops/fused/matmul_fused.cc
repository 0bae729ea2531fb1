#include <cstdint>
#include <string>

#include "kernelgate/ops/gemm/support/gemm_case.h"
#include "kernelgate/ops/map/chain.h"
#include "kernelgate/ops/reduce/axes.h"

namespace kernelgate::ops {
namespace {

using kernels::MapFunction;

void DefineFusedMatmul(const Params& p, Problem& q) {
  const Product product(p, q, {p["batches"], p["m"], p["n"], p["k"]}, /*small_integers=*/false);
  const DType type = product.types().c;
  const Shape shape = {p["batches"], p["m"], p["n"]};
  const Tensor bias = q.In("bias", type, shape, {.strides = {0, 0, 1}, .range = {{-2, 2}}});
  const Tensor c = q.Out("c", type, shape);
  if (!q.ok()) return;
  const bool fused = p.variant() == "fused";
  const auto describe = [=](Pointers pointers) {
    kernels::GemmProblem problem = product.Describe(pointers);
    problem.c = AsResult(c, pointers);
    if (fused) Epilogue().Relu().Add(bias).FastGelu().Describe(pointers, problem);
    return problem;
  };
  const kernels::GemmProblem problem = describe(Pointers::kNull);
  int64_t bytes = 0;
  if (!Accepted(kernels::QueryGemmWorkspace({&problem, 1}, {}, bytes), q)) return;
  const LaunchOptions launch(q, {}, bytes);
  q.Launch([=](Stream stream) {
    const LaunchStatus status = Gemm(describe(Pointers::kReal), launch.options(), stream);
    if (fused || !status.ok()) return status;
    return MapChain(type, CountOf(shape), c.device(), c.device(),
                    {{MapFunction::kRelu},
                     {.function = MapFunction::kAdd, .operand = bias.device(), .period = shape[2]},
                     {MapFunction::kFastGelu}},
                    stream);
  });
  q.Expect(c, [=, stored = Intermediate(p, type)](const Index& i) {
    return FastGelu(stored(Relu(stored(product(i))) + bias(i)));
  });
  q.Flops(product.flops());
}

KERNELGATE_OP(matmul_fused) {
  op.Doc("C = fastgelu(relu(A B) + bias) for each batch.");
  op.Types({kF16, kF32, kBF16})
      .Choice("layout", {"rr", "rc"}, "whether A and B are row- or column-major")
      .Size("batches", "products of the same sizes")
      .Size("m", "rows of A and C")
      .Size("n", "columns of B and C")
      .Size("k", "length of each sum")
      .Variants({"fused", "unfused"});

  op.Test("batches=2 m=17 n=33 k=21 layout=rr");
  op.Test("batches=0,2 m=20 n=72 k=32 layout=rc dtype=f16");
  op.GpuTest("batches=3 m=264 n=520 k=136 dtype=f16,bf16");

  for (const char* sizes : {"batches=2 m=4096 n=4096 k=4096", "batches=16 m=2048 n=2048 k=2048",
                            "batches=32 m=1024 n=1024 k=1024", "batches=256 m=256 n=256 k=256"}) {
    op.Suite("burn", std::string("dtype=f16 layout=rr variant=fused ") + sizes);
  }
  op.Perf("dtype=f16 layout=rr variant=unfused batches=32 m=1024 n=1024 k=1024");
  op.Counted("dtype=f16 layout=rr batches=2 m=64 n=128 k=64");
  op.Define(DefineFusedMatmul);
}

}  // namespace
}  // namespace kernelgate::ops
