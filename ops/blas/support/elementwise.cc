#include "kernelgate/ops/blas/support/elementwise.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "kernelgate/ops/blas/support/blas_case.h"

namespace kernelgate::ops::blas {
namespace {

// `call` has passed its check, so nothing overflows.
calls::Batches BatchesOf(const Params& p, const calls::Axpy& call, Batching batching) {
  const auto stride = [&](const char* name, int64_t increment) {
    const int64_t given = batching == Batching::kStrided ? p[name] : 0;
    return given != 0 ? given : call.n * std::max<int64_t>(std::abs(increment), 1);
  };
  return {p["batch_count"], batching == Batching::kPointers, stride("stride_x", call.x.increment),
          stride("stride_y", call.y.increment)};
}

// x is listed from last to first, so that a kernel which ignored the tables would fail.
void LaunchByPointers(const BlasCase& blas, Problem& q, const calls::Axpy& call, const Tensor& x,
                      const Tensor& y) {
  const int64_t count = call.batches.count;
  const int64_t x_step = call.batches.x_stride * call.precision.bytes();
  const int64_t y_step = call.batches.y_stride * call.precision.bytes();
  const Tensor x_table = q.Workspace(count * int64_t{sizeof(void*)});
  const Tensor y_table = q.Workspace(count * int64_t{sizeof(void*)});
  q.Setup([=](Stream stream) {
    const char* last = x.device<char>() + std::max<int64_t>(count - 1, 0) * x_step;
    const LaunchStatus status = calls::ListPointers(x_table.device(), count, last, -x_step, stream);
    if (!status.ok()) return status;
    return calls::ListPointers(y_table.device(), count, y.device(), y_step, stream);
  });
  blas.Launch(call, [=](calls::Axpy& axpy) {
    axpy.x.data = x_table.device();
    axpy.y.data = y_table.device();
  });
}

template <class Call>
Call PairOf(const Params& p, const BlasCase& blas) {
  return {.precision = blas.precision(),
          .n = p["n"],
          .x = {.increment = blas.Increment("incx")},
          .y = {.increment = blas.Increment("incy")}};
}

template <class Call>
void LaunchOn(const BlasCase& blas, const Call& call, const Tensor& x, const Tensor& y) {
  blas.Launch(call, [=](Call& pointed) {
    pointed.x.data = x.device();
    pointed.y.data = y.device();
  });
}

// Declares the operands and their reference, launches, and returns x.
Tensor AddOnePair(const BlasCase& blas, Problem& q, const calls::Axpy& call, const Axpby& axpby) {
  const Vector x = blas.AddVector("x", Use::kRead, call.n, call.x.increment);
  const Vector y = blas.AddVector("y", Use::kUpdated, call.n, call.y.increment);
  LaunchOn(blas, call, x.tensor, y.tensor);
  y.Expect(q, [=](int64_t i) { return axpby([&] { return x(i); }, [&] { return y(i); }); });
  return x.tensor;
}

Tensor AddBatches(const BlasCase& blas, Problem& q, const calls::Axpy& call, const Axpby& axpby) {
  const calls::Batches batches = call.batches;
  const Matrix x =
      blas.AddVectors("x", Use::kRead, call.n, call.x.increment, batches.count, batches.x_stride);
  const Matrix y = blas.AddVectors("y", Use::kUpdated, call.n, call.y.increment, batches.count,
                                   batches.y_stride);
  if (batches.by_pointers) {
    LaunchByPointers(blas, q, call, x.tensor, y.tensor);
  } else {
    LaunchOn(blas, call, x.tensor, y.tensor);
  }
  y.Expect(q, [=](int64_t i, int64_t batch) {
    const int64_t of_x = batches.by_pointers ? batches.count - 1 - batch : batch;
    return axpby([&] { return x(i, of_x); }, [&] { return y(i, batch); });
  });
  return x.tensor;
}

}  // namespace

void DefineAxpy(const Params& p, Problem& q, Batching batching) {
  const BlasCase blas(p, q);
  auto call = PairOf<calls::Axpy>(p, blas);
  call.alpha = blas.Scalar("alpha");
  if (!blas.Accepts(call)) return;
  if (batching != Batching::kNone) call.batches = BatchesOf(p, call, batching);
  if (!blas.Accepts(call)) return;

  const Axpby axpby(call.precision, call.alpha, {1});
  const Tensor x = (batching == Batching::kNone ? AddOnePair : AddBatches)(blas, q, call, axpby);
  blas.ExactWith({call.alpha});
  // BLAS leaves open what an infinite part does to the other part of a complex number.
  if (!blas.is_complex()) q.SpecialValues();
  if (axpby.reads_x()) return blas.Flops(static_cast<double>(call.n * call.batches.count));
  blas.Unread({x});
  blas.ElementsMoved(0);
}

void DefineCopy(const Params& p, Problem& q) {
  const BlasCase blas(p, q);
  const auto call = PairOf<calls::Copy>(p, blas);
  if (!blas.Accepts(call)) return;
  const Vector x = blas.AddVector("x", Use::kRead, call.n, call.x.increment);
  const Vector y = blas.AddVector("y", Use::kWritten, call.n, call.y.increment);
  LaunchOn(blas, call, x.tensor, y.tensor);
  y.Expect(q, x);
  q.SpecialValues();
}

void DefineSwap(const Params& p, Problem& q) {
  const BlasCase blas(p, q);
  const auto call = PairOf<calls::Swap>(p, blas);
  if (!blas.Accepts(call)) return;
  const Vector x = blas.AddVector("x", Use::kUpdated, call.n, call.x.increment);
  const Vector y = blas.AddVector("y", Use::kUpdated, call.n, call.y.increment);
  LaunchOn(blas, call, x.tensor, y.tensor);
  x.Expect(q, y);
  y.Expect(q, x);
  q.SpecialValues();
}

void DefineScal(const Params& p, Problem& q) {
  const BlasCase blas(p, q);
  const calls::Scal call = {
      blas.precision(), p["n"], blas.Scalar("alpha"), {.increment = blas.Increment("incx")}};
  if (!blas.Accepts(call)) return;
  const Vector x = blas.AddVector("x", Use::kUpdated, call.n, call.x.increment);
  blas.Launch(call, [=](calls::Scal& scal) { scal.x.data = x.tensor.device(); });
  q.SpecialValues();
  q.Stress("NaN", x.tensor,
           [](const Index& at, double random) { return at[0] % 7 == 3 ? std::nan("") : random; });
  if (call.x.increment < 1 || call.alpha.Is(1, call.precision)) {
    x.Expect(q, x);
    return blas.ElementsMoved(0);
  }
  const Number alpha = {call.alpha.re, call.alpha.im, blas.is_complex()};
  x.Expect(q, [=](int64_t i) { return Axpby::Stored(alpha) * x(i); });
  blas.ExactWith({call.alpha});
  blas.Flops(0, static_cast<double>(call.n));
}

}  // namespace kernelgate::ops::blas
