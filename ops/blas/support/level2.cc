#include "kernelgate/ops/blas/support/level2.h"

#include <cmath>

#include "kernelgate/ops/blas/support/blas_case.h"

namespace kernelgate::ops::blas {
namespace {

// Defines y = alpha M x + beta y. element(i, j) reads M, which takes `stored` elements of A.
template <class Call, class Element>
void AddProduct(const BlasCase& blas, Problem& q, const Call& call, const Matrix& a, int64_t rows,
                int64_t columns, double stored, Element element) {
  // With no columns BLAS leaves y alone, whatever beta is.
  const Axpby axpby(call.precision, call.alpha, columns == 0 ? calls::Scalar{1} : call.beta);
  const Vector x = blas.AddVector("x", Use::kRead, columns, call.x.increment);
  const Vector y =
      blas.AddVector("y", axpby.reads_y() ? Use::kUpdated : Use::kWritten, rows, call.y.increment);
  blas.Launch(call, [=](Call& pointed) {
    pointed.a.data = a.tensor.device();
    pointed.x.data = x.tensor.device();
    pointed.y.data = y.tensor.device();
  });
  y.Expect(q, [=](int64_t i) {
    const auto row = [&](int64_t j) { return element(i, j); };
    return axpby([&] { return InnerProduct(x.is_complex, columns, row, x); }, [&] { return y(i); });
  });
  blas.ExactWith({call.alpha, call.beta});
  if (!axpby.reads_x() || columns == 0) {
    blas.Unread({a.tensor, x.tensor});
    return blas.ElementsMoved(0);
  }
  const auto height = static_cast<double>(rows), width = static_cast<double>(columns);
  blas.Flops(height * width, height);
  blas.ElementsMoved(stored + width + (axpby.reads_y() ? 2 : 1) * height);
}

}  // namespace

void DefineGemv(const Params& p, Problem& q) {
  const BlasCase blas(p, q);
  const calls::Gemv call = {.precision = blas.precision(),
                            .transpose = blas.Transpose("transa"),
                            .m = p["m"],
                            .n = p["n"],
                            .alpha = blas.Scalar("alpha"),
                            .beta = blas.Scalar("beta"),
                            .a = {.leading_dimension = blas.LeadingDimension("lda", p["m"])},
                            .x = {.increment = blas.Increment("incx")},
                            .y = {.increment = blas.Increment("incy")}};
  if (!blas.Accepts(call)) return;
  const Matrix a = blas.AddMatrix("a", Use::kRead, call.m, call.n, call.a.leading_dimension);
  AddProduct(
      blas, q, call, a, call.y_length(), call.x_length(), static_cast<double>(call.m * call.n),
      [a, transpose = call.transpose](int64_t i, int64_t j) { return a.Of(transpose, i, j); });
}

void DefineSymv(const Params& p, Problem& q) {
  const BlasCase blas(p, q);
  const bool lower = p.Choice("uplo") == "l";
  const int64_t n = p["n"];
  const calls::Symv call = {.precision = blas.precision(),
                            .lower = lower,
                            .n = n,
                            .alpha = blas.Scalar("alpha"),
                            .beta = blas.Scalar("beta"),
                            .a = {.leading_dimension = blas.LeadingDimension("lda", n)},
                            .x = {.increment = blas.Increment("incx")},
                            .y = {.increment = blas.Increment("incy")}};
  if (!blas.Accepts(call)) return;
  const Matrix a = blas.AddMatrix("a", Use::kRead, n, n, call.a.leading_dimension);
  const auto is_stored = [=](int64_t row, int64_t column) {
    return lower ? row >= column : row <= column;
  };
  AddProduct(blas, q, call, a, n, n, static_cast<double>(n * (n + 1)) / 2,
             [=](int64_t i, int64_t j) { return is_stored(i, j) ? a(i, j) : a(j, i); });
  q.Stress("NaN in the other triangle", a.tensor, [=](const Index& at, double random) {
    return is_stored(at[1], at[0]) ? random : std::nan("");
  });
}

void DefineGer(const Params& p, Problem& q, bool conjugate) {
  const BlasCase blas(p, q);
  const calls::Ger call = {.precision = blas.precision(),
                           .conjugate = conjugate,
                           .m = p["m"],
                           .n = p["n"],
                           .alpha = blas.Scalar("alpha"),
                           .x = {.increment = blas.Increment("incx")},
                           .y = {.increment = blas.Increment("incy")},
                           .a = {.leading_dimension = blas.LeadingDimension("lda", p["m"])}};
  if (!blas.Accepts(call)) return;
  const Vector x = blas.AddVector("x", Use::kRead, call.m, call.x.increment);
  const Vector y = blas.AddVector("y", Use::kRead, call.n, call.y.increment);
  const Matrix a = blas.AddMatrix("a", Use::kUpdated, call.m, call.n, call.a.leading_dimension);
  blas.Launch(call, [=](calls::Ger& ger) {
    ger.x.data = x.tensor.device();
    ger.y.data = y.tensor.device();
    ger.a.data = a.tensor.device();
  });
  const Axpby axpby(call.precision, call.alpha, {1});
  a.Expect(q, [=](int64_t i, int64_t j) {
    return axpby([&] { return x(i) * ConjugatedIf(conjugate, y(j)); }, [&] { return a(i, j); });
  });
  blas.ExactWith({call.alpha});
  if (axpby.reads_x()) return blas.Flops(static_cast<double>(call.m * call.n));
  blas.Unread({x.tensor, y.tensor});
  blas.ElementsMoved(0);
}

}  // namespace kernelgate::ops::blas
