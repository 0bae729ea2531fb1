// gemv has one kernel for A and one for its transpose. If y is too short to fill the device, each
// sum is split among several blocks, as in split-K.
#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/blas/partial_sums.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

// A thread loads this many vectors of A before it uses the first.
constexpr int kInFlight = 4;
// A part takes at least this many rounds of loads.
constexpr int kMinSteps = 2;

// A block computes one part of one tile of y. A part covers `part_length` elements of x.
struct SplitK {
  int64_t tiles;
  int64_t parts;
  int64_t part_length;
};

// On an H100, it is fastest to launch only as many blocks as are resident at once. A very large
// untransposed A is split further, because the last blocks to finish would leave the device idle.
int BlocksPerCu(const Gemv& call) {
  constexpr int64_t kLargeBytes = int64_t{384} << 20;
  if (call.transpose != Transpose::kNo) return 3;
  return call.m * call.n * call.precision.bytes() < kLargeBytes ? 4 : 32;
}

SplitK SplitOf(const Gemv& call) {
  const bool untransposed = call.transpose == Transpose::kNo;
  const int warp_rows = kLanes * device::kVectorBytes / call.precision.bytes();
  const int64_t tiles = CeilDiv(call.y_length(), untransposed ? warp_rows : kInFlight);
  const int step = kWarps * (untransposed ? kInFlight : warp_rows);
  const int64_t steps = CeilDiv(call.x_length(), step);
  const int64_t wanted_blocks = int64_t{CurrentLaunchTarget().compute_units} * BlocksPerCu(call);
  const int64_t parts = std::max<int64_t>(std::min(wanted_blocks / tiles, steps / kMinSteps), 1);
  const int64_t part_length = CeilDiv(steps, parts) * step;
  return {tiles, CeilDiv(call.x_length(), part_length), part_length};
}

template <class T>
struct Params {
  ColumnMajor<const T> a;
  Strided<const T> x;
  int64_t x_length;
  bool conjugate;
  SplitK split;
  Sums<T> sums;

  KERNELGATE_DEVICE int64_t tile() const { return blockIdx.x % static_cast<uint32_t>(split.tiles); }
  KERNELGATE_DEVICE int64_t part() const { return blockIdx.x / static_cast<uint32_t>(split.tiles); }
  KERNELGATE_DEVICE int64_t begin() const { return part() * split.part_length; }
  KERNELGATE_DEVICE int64_t end() const { return min(begin() + split.part_length, x_length); }
};

// The warps take turns at the columns.
template <bool kVectorized, class T>
KERNELGATE_DEVICE void SumColumns(const Params<T>& params, int64_t row, int rows, T* of_warp) {
  using Values = ColumnFragment<T, kVectorized>;
  Values sums = {};
  const int64_t end = params.end();
#pragma unroll 1
  for (int64_t first = params.begin() + Warp(); first < end; first += kInFlight * kWarps) {
    Values fragments[kInFlight] = {};
    T factors[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int64_t column = first + i * kWarps;
      if (column >= end) continue;
      fragments[i] = Values::Load(params.a.ColumnAt(row, column), rows);
      factors[i] = params.x[column];
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
      for (int j = 0; j < Values::kValues; ++j) {
        sums.values[j] = MultiplyAdd(fragments[i].values[j], factors[i], sums.values[j]);
      }
    }
  }
#pragma unroll
  for (int j = 0; j < Values::kValues; ++j) of_warp[Values::Position(j)] = sums.values[j];
}

template <class T>
__global__ void __launch_bounds__(kThreads) GemvNKernel(Params<T> params) {
  __shared__ T of_warps[kWarps][kWarpRows<T>];
  device::LaunchDependentGrids();
  const int64_t row = params.tile() * kWarpRows<T>;
  const int rows = ClampCount(params.sums.length - row, kWarpRows<T>);
  if (rows == kWarpRows<T> && params.a.IsVectorizable()) {
    SumColumns<true>(params, row, rows, of_warps[Warp()]);
  } else {
    SumColumns<false>(params, row, rows, of_warps[Warp()]);
  }
  __syncthreads();
  const int mine = static_cast<int>(threadIdx.x);
  if (mine < rows) params.sums.Put(params.part(), row + mine, SumOverWarps(of_warps, mine));
}

template <bool kVectorized, class T>
KERNELGATE_DEVICE void AddRows(const Params<T>& params, int64_t row, int rows, int64_t first,
                               T (&sums)[kInFlight]) {
  using Values = Fragment<T, 1, kThreads, kVectorized>;
  Values fragments[kInFlight] = {};
#pragma unroll
  for (int i = 0; i < kInFlight; ++i) {
    if (first + i < params.sums.length)
      fragments[i] = Values::Load(params.a.ColumnAt(row, first + i), rows);
  }
  const Values x = Values::Load(params.x.From(row), rows);
#pragma unroll
  for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
    for (int j = 0; j < Values::kValues; ++j) {
      sums[i] =
          MultiplyAdd(ConjugatedIf(params.conjugate, fragments[i].values[j]), x.values[j], sums[i]);
    }
  }
}

// The whole block goes down a few columns, which share each load of x.
template <class T>
__global__ void __launch_bounds__(kThreads) GemvTKernel(Params<T> params) {
  constexpr int kStep = kWarps * kWarpRows<T>;
  __shared__ T of_warps[kWarps][kInFlight];
  device::LaunchDependentGrids();
  const int64_t first = params.tile() * kInFlight, end = params.end();
  int64_t row = params.begin();
  T sums[kInFlight] = {};
  if (params.a.IsVectorizable() && params.x.IsVectorizable()) {
#pragma unroll 1
    for (; row + kStep <= end; row += kStep) AddRows<true>(params, row, kStep, first, sums);
  }
#pragma unroll 1
  for (; row < end; row += kStep)
    AddRows<false>(params, row, ClampCount(end - row, kStep), first, sums);
  const T sum = WarpReduceScatter(sums);
  if (Lane() < kInFlight) of_warps[Warp()][Lane()] = sum;
  __syncthreads();
  const int mine = static_cast<int>(threadIdx.x);
  if (mine < ClampCount(params.sums.length - first, kInFlight)) {
    params.sums.Put(params.part(), first + mine, SumOverWarps(of_warps, mine));
  }
}

bool Multiplies(const Gemv& call) {
  return call.m > 0 && call.n > 0 && !call.alpha.Is(0, call.precision);
}

template <class T>
LaunchStatus LaunchGemv(const Gemv& call, Stream stream) {
  if (!Multiplies(call))
    return ReducePartialSums(SumsOf<T>(call, call.y_length(), false), {0}, stream);
  const SplitK split = SplitOf(call);
  const Params<T> params = {{static_cast<const T*>(call.a.data), call.a.leading_dimension},
                            Elements<const T>(call.x, call.x_length()),
                            call.x_length(),
                            call.transpose == Transpose::kConjugate,
                            split,
                            SumsOf<T>(call, call.y_length(), split.parts > 1)};
  const auto kernel = call.transpose == Transpose::kNo ? GemvNKernel<T> : GemvTKernel<T>;
  const LaunchStatus status =
      device::Launch(kernel, {split.tiles * split.parts, kThreads}, stream, params);
  return status.ok() && split.parts > 1 ? ReducePartialSums(params.sums, {split.parts}, stream)
                                        : status;
}

}  // namespace

int64_t WorkspaceBytes(const Gemv& call) {
  const int64_t parts = Multiplies(call) ? SplitOf(call).parts : 1;
  return parts == 1 ? 0 : parts * call.y_length() * call.precision.bytes();
}

LaunchStatus Run(const Gemv& call, Stream stream) {
  const bool reads = Multiplies(call);
  const bool idle = call.m == 0 || call.n == 0 || (!reads && call.beta.Is(1, call.precision));
  LaunchStatus status = Check(call);
  if (!status.ok() || idle) return status;
  const int bytes = call.precision.bytes();
  status =
      CheckMemory({{call.a.data, bytes, reads}, {call.x.data, bytes, reads}, {call.y.data, bytes}},
                  call.workspace, WorkspaceBytes(call));
  if (!status.ok()) return status;
  return WithElement(call.precision,
                     [&](auto element) { return LaunchGemv<decltype(element)>(call, stream); });
}

}  // namespace kernelgate::kernels::blas
