// symv reads the stored triangle once. A block takes the tile where one block of rows meets one
// panel of columns. The tile's row sums go to y at its rows, and its column sums stand for the
// mirrored tile and go to y at its columns.
#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/blas/partial_sums.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

// A warp loads this many neighbouring columns at once. kStep must divide the height of a row block.
constexpr int kInFlight = 4;
constexpr int kStep = kInFlight * kWarps;
// This counts row blocks of f32, whose height is a multiple of that of every other type.
constexpr int kWidestPanel = 4;

// Each row block and each panel has a row of partial sums. Those of the row blocks come first for a
// lower triangle and last for an upper one, so that the parts of any sum are neighbours.
struct Tiling {
  int64_t block_rows;
  int64_t panel_columns;
  int64_t row_blocks;
  int64_t panels;
};

Tiling TilingOf(const Symv& call) {
  const int64_t block_rows = kLanes * device::kVectorBytes / call.precision.bytes();
  // Wider panels leave fewer partial sums, and narrower ones fill the device.
  const int64_t panel_columns =
      kWarpRows<float> * std::clamp<int64_t>(call.n / 4096, 1, kWidestPanel);
  return {block_rows, panel_columns, CeilDiv(call.n, block_rows), CeilDiv(call.n, panel_columns)};
}

template <class T>
struct Params {
  ColumnMajor<const T> a;
  Strided<const T> x;
  bool lower;
  Tiling tiling;
  Sums<T> sums;
};

template <class T, bool kVectorized>
struct RowBlock {
  using Values = ColumnFragment<T, kVectorized>;
  int64_t row;
  int rows;
  // The column sums go to this row of the partial sums.
  int64_t part;
  Values x;
  Values row_sums;

  template <bool kOnDiagonal>
  KERNELGATE_DEVICE void Step(const Params<T>& params, int64_t first) {
    Values fragments[kInFlight] = {};
    T factors[kInFlight] = {}, column_sums[kInFlight] = {};
    const int diagonal = kOnDiagonal ? static_cast<int>(first - row) : 0;
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i >= params.sums.length) continue;
      const Strided<const T> column = params.a.ColumnAt(row, first + i);
      fragments[i] = kOnDiagonal ? Values::Gather(column, params.lower ? diagonal + i : 0,
                                                  params.lower ? rows : diagonal + i + 1)
                                 : Values::Load(column, rows);
      factors[i] = params.x[first + i];
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
      for (int j = 0; j < Values::kValues; ++j) {
        // A zero in place of an absent element would turn an infinite x into NaN.
        const int below = Values::Position(j) - (diagonal + i);
        const bool mirrored = !kOnDiagonal || (params.lower ? below > 0 : below < 0);
        const T a = fragments[i].values[j];
        if (mirrored || below == 0)
          row_sums.values[j] = MultiplyAdd(a, factors[i], row_sums.values[j]);
        if (mirrored) column_sums[i] = MultiplyAdd(a, x.values[j], column_sums[i]);
      }
    }
    const T sum = WarpReduceScatter(column_sums);
    const int64_t column = first + Lane();
    if (Lane() < kInFlight && column < params.sums.length) {
      params.sums.partials[part * params.sums.length + column] = sum;
    }
  }

  KERNELGATE_DEVICE void Sum(const Params<T>& params, int64_t begin, int64_t end, T* of_warp) {
    x = Values::Gather(params.x.From(row), 0, rows);
#pragma unroll 1
    for (int64_t column = begin; column < end; column += kStep) {
      if (column >= row && column < row + kWarpRows<T>) {
        Step<true>(params, column + Warp() * kInFlight);
      } else {
        Step<false>(params, column + Warp() * kInFlight);
      }
    }
#pragma unroll
    for (int j = 0; j < Values::kValues; ++j) of_warp[Values::Position(j)] = row_sums.values[j];
  }
};

template <class T>
__global__ void __launch_bounds__(kThreads) SymvKernel(Params<T> params) {
  static_assert(kWarpRows<T> % kStep == 0);
  __shared__ T of_warps[kWarps][kWarpRows<T>];
  device::LaunchDependentGrids();
  const Tiling tiling = params.tiling;
  const int64_t n = params.sums.length;
  const int64_t row_block = blockIdx.x % static_cast<uint32_t>(tiling.row_blocks);
  const int64_t panel = blockIdx.x / static_cast<uint32_t>(tiling.row_blocks);
  const int64_t row = row_block * kWarpRows<T>;
  const int rows = ClampCount(n - row, kWarpRows<T>);
  const int64_t begin = max(panel * tiling.panel_columns, params.lower ? int64_t{0} : row);
  const int64_t end = min((panel + 1) * tiling.panel_columns, params.lower ? row + rows : n);
  if (begin >= end) return;

  const int64_t part = params.lower ? row_block : tiling.panels + row_block;
  if (rows == kWarpRows<T> && params.a.IsVectorizable()) {
    RowBlock<T, true>{row, rows, part, {}, {}}.Sum(params, begin, end, of_warps[Warp()]);
  } else {
    RowBlock<T, false>{row, rows, part, {}, {}}.Sum(params, begin, end, of_warps[Warp()]);
  }
  __syncthreads();
  const int mine = static_cast<int>(threadIdx.x);
  if (mine >= rows) return;
  const int64_t panel_part = params.lower ? tiling.row_blocks + panel : panel;
  params.sums.partials[panel_part * n + row + mine] = SumOverWarps(of_warps, mine);
}

template <class T>
LaunchStatus LaunchSymv(const Symv& call, Stream stream) {
  const Sums<T> sums = SumsOf<T>(call, call.n, /*in_parts=*/true);
  if (call.alpha.Is(0, call.precision)) return ReducePartialSums(sums, {0}, stream);
  const Tiling tiling = TilingOf(call);
  const Params<T> params = {{static_cast<const T*>(call.a.data), call.a.leading_dimension},
                            Elements<const T>(call.x, call.n),
                            call.lower,
                            tiling,
                            sums};
  const LaunchStatus status =
      device::Launch(SymvKernel<T>, {tiling.row_blocks * tiling.panels, kThreads}, stream, params);
  if (!status.ok()) return status;
  return ReducePartialSums(
      sums,
      call.lower ? PartRange{tiling.row_blocks + 1, tiling.block_rows, tiling.panel_columns}
                 : PartRange{tiling.panels + 1, tiling.panel_columns, tiling.block_rows},
      stream);
}

}  // namespace

int64_t WorkspaceBytes(const Symv& call) {
  if (call.alpha.Is(0, call.precision)) return 0;
  const Tiling tiling = TilingOf(call);
  return (tiling.row_blocks + tiling.panels) * call.n * call.precision.bytes();
}

LaunchStatus Run(const Symv& call, Stream stream) {
  const bool reads = !call.alpha.Is(0, call.precision);
  const bool idle = call.n == 0 || (!reads && call.beta.Is(1, call.precision));
  LaunchStatus status = Check(call);
  if (!status.ok() || idle) return status;
  const int bytes = call.precision.bytes();
  status =
      CheckMemory({{call.a.data, bytes, reads}, {call.x.data, bytes, reads}, {call.y.data, bytes}},
                  call.workspace, WorkspaceBytes(call));
  if (!status.ok()) return status;
  return WithElement(call.precision,
                     [&](auto element) { return LaunchSymv<decltype(element)>(call, stream); });
}

}  // namespace kernelgate::kernels::blas
