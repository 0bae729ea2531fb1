#include <cstdint>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/blas/numbers.h"
#include "kernelgate/kernels/blas/share.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

constexpr int kColumnsPerGroup = 4;
constexpr int kTileColumns = kColumnsPerGroup * kGroups;

template <class T>
struct Job {
  int64_t m;
  int64_t n;
  uint32_t tiles_down;
  bool conjugate;
  T alpha;
  Strided<const T> x;
  Strided<const T> y;
  Columns<T> a;
};

template <bool kPacked, class T>
KERNELGATE_DEVICE void Update(const Job<T>& job, int64_t row, int rows, int64_t first) {
  using Held = Piece<T, kPacked>;
  Held pieces[kColumnsPerGroup] = {};
  T factors[kColumnsPerGroup] = {};
#pragma unroll
  for (int i = 0; i < kColumnsPerGroup; ++i) {
    if (first + i >= job.n) continue;
    pieces[i] = Held::Load(job.a.Down(row, first + i), rows);
    factors[i] = job.y[first + i];
  }
  const Held x = Held::Gather(job.x.From(row), 0, rows);
#pragma unroll
  for (int i = 0; i < kColumnsPerGroup; ++i) {
    const T factor = job.alpha * ConjugatedIf(job.conjugate, factors[i]);
#pragma unroll
    for (int j = 0; j < Held::kValues; ++j) {
      pieces[i].values[j] = MultiplyAdd(x.values[j], factor, pieces[i].values[j]);
    }
    if (first + i < job.n) pieces[i].Store(job.a.Down(row, first + i), rows);
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads) GerKernel(Job<T> job) {
  const int64_t row = int64_t{blockIdx.x % job.tiles_down} * kPieceRows<T>;
  const int64_t column =
      int64_t{blockIdx.x / job.tiles_down} * kTileColumns + Group() * kColumnsPerGroup;
  const int rows = ClampCount(job.m - row, kPieceRows<T>);
  if (rows == kPieceRows<T> && job.a.ArePacked()) {
    Update<true>(job, row, rows, column);
  } else {
    Update<false>(job, row, rows, column);
  }
}

}  // namespace

LaunchStatus Run(const Ger& call, Stream stream) {
  const bool idle = call.m == 0 || call.n == 0 || call.alpha.Is(0, call.precision);
  LaunchStatus status = Check(call);
  if (!status.ok() || idle) return status;
  const int bytes = call.precision.bytes();
  status = CheckMemory({{call.x.data, bytes}, {call.y.data, bytes}, {call.a.data, bytes}});
  if (!status.ok()) return status;
  return WithElement(call.precision, [&](auto element) {
    using T = decltype(element);
    const int64_t tiles_down = CeilDiv(call.m, kPieceRows<T>);
    const Job<T> job = {call.m,
                        call.n,
                        static_cast<uint32_t>(tiles_down),
                        call.conjugate,
                        Rounded<T>(call.alpha),
                        Elements<const T>(call.x, call.m),
                        Elements<const T>(call.y, call.n),
                        {static_cast<T*>(call.a.data), call.a.leading_dimension}};
    return device::Launch(GerKernel<T>, {tiles_down * CeilDiv(call.n, kTileColumns), kThreads},
                          stream, job);
  });
}

}  // namespace kernelgate::kernels::blas
