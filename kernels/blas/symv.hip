// symv, reading the triangle once. A block takes the rows of one band in the columns of one panel.
// It sums across them for its rows of y, and down them for the mirror image's.
#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/blas/sums.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

// The neighbouring columns that a group loads at once. All groups' together divide a band's rows.
constexpr int kInFlight = 4;
constexpr int kStep = kInFlight * kGroups;
// In bands of f32, which every other band divides.
constexpr int kWidestPanel = 4;

// Each band and each panel has a row of partial sums. The bands' come first for a lower triangle
// and last for an upper one, so that the parts of any sum are neighbours.
struct Split {
  int64_t band_rows;
  int64_t panel_columns;
  int64_t bands;
  int64_t panels;
};

Split SplitOf(const Symv& call) {
  const int64_t band_rows = kLanes * device::kVectorBytes / call.precision.bytes();
  // Wider panels leave fewer partial sums, and narrower ones fill the device.
  const int64_t panel_columns =
      kPieceRows<float> * std::clamp<int64_t>(call.n / 4096, 1, kWidestPanel);
  return {band_rows, panel_columns, CeilDiv(call.n, band_rows), CeilDiv(call.n, panel_columns)};
}

template <class T>
struct Job {
  Columns<const T> a;
  Strided<const T> x;
  bool lower;
  Split split;
  Sums<T> sums;
};

template <class T, bool kPacked>
struct Band {
  using Held = Piece<T, kPacked>;
  int64_t row;
  int rows;
  // Of the sums down its columns.
  int64_t part;
  Held x;
  Held across;

  template <bool kOnDiagonal>
  KERNELGATE_DEVICE void Step(const Job<T>& job, int64_t first) {
    Held pieces[kInFlight] = {};
    T factors[kInFlight] = {}, down[kInFlight] = {};
    const int diagonal = kOnDiagonal ? static_cast<int>(first - row) : 0;
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i >= job.sums.length) continue;
      const Strided<const T> column = job.a.Down(row, first + i);
      pieces[i] = kOnDiagonal ? Held::Gather(column, job.lower ? diagonal + i : 0,
                                             job.lower ? rows : diagonal + i + 1)
                              : Held::Load(column, rows);
      factors[i] = job.x[first + i];
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
      for (int j = 0; j < Held::kValues; ++j) {
        // A zero in place of an absent element would turn an infinite x into NaN.
        const int below = Held::Position(j) - (diagonal + i);
        const bool mirrored = !kOnDiagonal || (job.lower ? below > 0 : below < 0);
        const T a = pieces[i].values[j];
        if (mirrored || below == 0) across.values[j] = MultiplyAdd(a, factors[i], across.values[j]);
        if (mirrored) down[i] = MultiplyAdd(a, x.values[j], down[i]);
      }
    }
    const T sum = SumEachOverLanes(down);
    const int64_t column = first + Lane();
    if (Lane() < kInFlight && column < job.sums.length) {
      job.sums.partials[part * job.sums.length + column] = sum;
    }
  }

  KERNELGATE_DEVICE void Sum(const Job<T>& job, int64_t begin, int64_t end, T* of_group) {
    x = Held::Gather(job.x.From(row), 0, rows);
#pragma unroll 1
    for (int64_t column = begin; column < end; column += kStep) {
      if (column >= row && column < row + kPieceRows<T>) {
        Step<true>(job, column + Group() * kInFlight);
      } else {
        Step<false>(job, column + Group() * kInFlight);
      }
    }
#pragma unroll
    for (int j = 0; j < Held::kValues; ++j) of_group[Held::Position(j)] = across.values[j];
  }
};

template <class T>
__global__ void __launch_bounds__(kThreads) SymvKernel(Job<T> job) {
  static_assert(kPieceRows<T> % kStep == 0);
  __shared__ T of_groups[kGroups][kPieceRows<T>];
  device::LaunchDependentGrids();
  const Split split = job.split;
  const int64_t n = job.sums.length;
  const int64_t band = blockIdx.x % static_cast<uint32_t>(split.bands);
  const int64_t panel = blockIdx.x / static_cast<uint32_t>(split.bands);
  const int64_t row = band * kPieceRows<T>;
  const int rows = ClampCount(n - row, kPieceRows<T>);
  const int64_t begin = max(panel * split.panel_columns, job.lower ? int64_t{0} : row);
  const int64_t end = min((panel + 1) * split.panel_columns, job.lower ? row + rows : n);
  if (begin >= end) return;

  const int64_t part = job.lower ? band : split.panels + band;
  if (rows == kPieceRows<T> && job.a.ArePacked()) {
    Band<T, true>{row, rows, part, {}, {}}.Sum(job, begin, end, of_groups[Group()]);
  } else {
    Band<T, false>{row, rows, part, {}, {}}.Sum(job, begin, end, of_groups[Group()]);
  }
  __syncthreads();
  const int mine = static_cast<int>(threadIdx.x);
  if (mine >= rows) return;
  const int64_t across = job.lower ? split.bands + panel : panel;
  job.sums.partials[across * n + row + mine] = SumOverGroups(of_groups, mine);
}

template <class T>
LaunchStatus LaunchSymv(const Symv& call, Stream stream) {
  const Sums<T> sums = SumsOf<T>(call, call.n, /*in_parts=*/true);
  if (call.alpha.Is(0, call.precision)) return AddParts(sums, {0}, stream);
  const Split split = SplitOf(call);
  const Job<T> job = {{static_cast<const T*>(call.a.data), call.a.leading_dimension},
                      Elements<const T>(call.x, call.n),
                      call.lower,
                      split,
                      sums};
  const LaunchStatus status =
      device::Launch(SymvKernel<T>, {split.bands * split.panels, kThreads}, stream, job);
  if (!status.ok()) return status;
  return AddParts(sums,
                  call.lower ? PartRange{split.bands + 1, split.band_rows, split.panel_columns}
                             : PartRange{split.panels + 1, split.panel_columns, split.band_rows},
                  stream);
}

}  // namespace

int64_t WorkspaceBytes(const Symv& call) {
  if (call.alpha.Is(0, call.precision)) return 0;
  const Split split = SplitOf(call);
  return (split.bands + split.panels) * call.n * call.precision.bytes();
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
