#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/ops/gemm/support/gemm_case.h"
#include "kernelgate/testing/tabulate.h"

namespace kernelgate::ops {
namespace {

// Composable Kernel uses this value.
constexpr float kEpsilon = 1e-5f;

void Define(const Params& p, Problem& q) {
  GemmCase gemm(p, q);
  const int64_t m = p["m"], n = p["n"];
  const Tensor d0 = gemm.Operand("d0"), d1 = gemm.Operand("d1"), e = gemm.result();
  const Tensor gamma = q.In("gamma", kF16, {n}), beta = q.In("beta", kF16, {n});
  const Tensor h = q.Out("h", kF16, {m, n});
  if (!q.ok()) return;
  const kernels::LayerNormArgs sizes = {
      .type = kF16, .m = m, .n = n, .x_stride = e.strides()[0], .y_stride = n, .epsilon = kEpsilon};
  const int64_t workspace_bytes = LayerNormWorkspaceBytes(sizes);
  const Tensor workspace = q.Workspace(workspace_bytes);
  gemm.Then([=](Stream stream) {
    kernels::LayerNormArgs args = sizes;
    args.x = e.device();
    args.gamma = gamma.device();
    args.beta = beta.device();
    args.y = h.device();
    args.workspace = workspace.device();
    args.workspace_bytes = workspace_bytes;
    return LayerNormForward(args, stream);
  });
  const auto formula = [=](const Index& i, Bounded c) { return Relu(c + d0(i)) + d1(i); };
  gemm.Run(Epilogue().Add(d0).Relu().Add(d1), formula);

  q.ExpectSlices(h, {1}, [=, product = gemm.product()](const Slice& row) {
    const std::vector<Bounded> values =
        Tabulate(n, [&](int64_t j) { return StoredAs(kF16, formula(row[j], product(row[j]))); });
    const auto count = static_cast<double>(n);
    const Bounded mean = RoundedSum(n, [&](int64_t j) { return values[j]; }) / count;
    const Bounded variance =
        RoundedSum(n, [&](int64_t j) { return (values[j] - mean) * (values[j] - mean); }) / count;
    const Bounded scale = 1 / Sqrt(variance + kEpsilon);
    return [=](const Index& i) { return (values[i[1]] - mean) * scale * gamma(i[1]) + beta(i[1]); };
  });
}

KERNELGATE_OP(gemm_add_relu_add_layernorm) {
  op.Doc(
      "H = layernorm(relu(A B + D0) + D1) along each row, with epsilon 1e-5. It is two launches, "
      "as a block that held whole rows would leave most of the device idle: the GEMM writes C in "
      "f16, and the layernorm reads it.");
  DeclareGemm(op, {"f16"})
      .Perf("layout=rc m=2560 n=2816 k=2048")
      .Counted("layout=rc m=128 n=192 k=128")
      .Full("layout=rr,rc", CkShapesFor110Cus());
  op.Define(Define);
}

}  // namespace
}  // namespace kernelgate::ops
