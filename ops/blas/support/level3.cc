#include "kernelgate/ops/blas/support/level3.h"

#include "kernelgate/ops/blas/support/blas_case.h"

namespace kernelgate::ops::blas {

void DefineGemm(const Params& p, Problem& q, bool in_place) {
  const BlasCase blas(p, q);
  const int64_t m = p["m"], n = p["n"], k = p["k"];
  calls::Gemm call = {.precision = blas.precision(),
                      .transpose_a = blas.Transpose("transa"),
                      .transpose_b = blas.Transpose("transb"),
                      .m = m,
                      .n = n,
                      .k = k,
                      .alpha = blas.Scalar("alpha"),
                      .beta = blas.Scalar("beta")};
  call.a.leading_dimension = blas.LeadingDimension("lda", call.a_rows());
  call.b.leading_dimension = blas.LeadingDimension("ldb", call.b_rows());
  call.c.leading_dimension = blas.LeadingDimension("ldc", m);
  call.d.leading_dimension = blas.LeadingDimension(in_place ? "ldc" : "ldd", m);
  if (!blas.Accepts(call)) return;

  const Axpby axpby(call.precision, call.alpha, call.beta);
  const Matrix a =
      blas.AddMatrix("a", Use::kRead, call.a_rows(), call.a_columns(), call.a.leading_dimension);
  const Matrix b =
      blas.AddMatrix("b", Use::kRead, call.b_rows(), call.b_columns(), call.b.leading_dimension);
  const Use use_of_c = !in_place ? Use::kRead : axpby.reads_y() ? Use::kUpdated : Use::kWritten;
  const Matrix c = blas.AddMatrix("c", use_of_c, m, n, call.c.leading_dimension);
  const Matrix d =
      in_place ? c : blas.AddMatrix("d", Use::kWritten, m, n, call.d.leading_dimension);
  blas.Launch(call, [=](calls::Gemm& gemm) {
    gemm.a.data = a.tensor.device();
    gemm.b.data = b.tensor.device();
    gemm.c.data = c.tensor.device();
    gemm.d.data = d.tensor.device();
  });
  d.Expect(q, [=](int64_t i, int64_t j) {
    const auto row = [&](int64_t l) { return a.Of(call.transpose_a, i, l); };
    const auto column = [&](int64_t l) { return b.Of(call.transpose_b, l, j); };
    return axpby([&] { return InnerProduct(a.is_complex, k, row, column); },
                 [&] { return c(i, j); });
  });
  blas.ExactWith({call.alpha, call.beta});
  if (!axpby.reads_x()) blas.Unread({a.tensor, b.tensor});
  if (!axpby.reads_y() && !in_place) blas.Unread({c.tensor});
  const auto results = static_cast<double>(m * n);
  const double depth = axpby.reads_x() ? static_cast<double>(k) : 0;
  blas.Flops(results * depth);
  blas.ElementsMoved(depth * static_cast<double>(m + n) + (axpby.reads_y() ? 2 : 1) * results);
}

}  // namespace kernelgate::ops::blas
