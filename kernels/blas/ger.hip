#include <cstdint>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/blas/fragment.h"
#include "kernelgate/kernels/blas/numbers.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

constexpr int kColumnsPerWarp = 4;
constexpr int kTileColumns = kColumnsPerWarp * kWarps;

template <class T>
struct Params {
  int64_t m;
  int64_t n;
  uint32_t tiles_down;
  bool conjugate;
  T alpha;
  Strided<const T> x;
  Strided<const T> y;
  ColumnMajor<T> a;
};

template <bool kVectorized, class T>
KERNELGATE_DEVICE void Update(const Params<T>& params, int64_t row, int rows, int64_t first) {
  using Values = ColumnFragment<T, kVectorized>;
  Values fragments[kColumnsPerWarp] = {};
  T factors[kColumnsPerWarp] = {};
#pragma unroll
  for (int i = 0; i < kColumnsPerWarp; ++i) {
    if (first + i >= params.n) continue;
    fragments[i] = Values::Load(params.a.ColumnAt(row, first + i), rows);
    factors[i] = params.y[first + i];
  }
  const Values x = Values::Gather(params.x.From(row), 0, rows);
#pragma unroll
  for (int i = 0; i < kColumnsPerWarp; ++i) {
    const T factor = params.alpha * ConjugatedIf(params.conjugate, factors[i]);
#pragma unroll
    for (int j = 0; j < Values::kValues; ++j) {
      fragments[i].values[j] = MultiplyAdd(x.values[j], factor, fragments[i].values[j]);
    }
    if (first + i < params.n) fragments[i].Store(params.a.ColumnAt(row, first + i), rows);
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads) GerKernel(Params<T> params) {
  const int64_t row = int64_t{blockIdx.x % params.tiles_down} * kWarpRows<T>;
  const int64_t column =
      int64_t{blockIdx.x / params.tiles_down} * kTileColumns + Warp() * kColumnsPerWarp;
  const int rows = ClampCount(params.m - row, kWarpRows<T>);
  if (rows == kWarpRows<T> && params.a.IsVectorizable()) {
    Update<true>(params, row, rows, column);
  } else {
    Update<false>(params, row, rows, column);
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
    const int64_t tiles_down = CeilDiv(call.m, kWarpRows<T>);
    const Params<T> params = {call.m,
                              call.n,
                              static_cast<uint32_t>(tiles_down),
                              call.conjugate,
                              Rounded<T>(call.alpha),
                              Elements<const T>(call.x, call.m),
                              Elements<const T>(call.y, call.n),
                              {static_cast<T*>(call.a.data), call.a.leading_dimension}};
    return device::Launch(GerKernel<T>, {tiles_down * CeilDiv(call.n, kTileColumns), kThreads},
                          stream, params);
  });
}

}  // namespace kernelgate::kernels::blas
