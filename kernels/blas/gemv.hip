// gemv. Where the elements of y are too few to fill the device, each sum is cut into parts.
#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/blas/sums.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

// The vectors of A that a thread loads before it uses the first.
constexpr int kInFlight = 4;
// A part takes at least this many rounds of loads.
constexpr int kMinSteps = 2;

// A block makes one part of one tile of y. A part is `depth` elements of x.
struct Split {
  int64_t tiles;
  int64_t parts;
  int64_t depth;
};

// On an H100, one wave of blocks is fastest, unless sums across the columns are so many and long
// that the wave's ragged end costs more than adding further parts does.
int BlocksPerCu(const Gemv& call) {
  constexpr int64_t kLargeBytes = int64_t{384} << 20;
  if (call.transpose != Transpose::kNo) return 3;
  return call.m * call.n * call.precision.bytes() < kLargeBytes ? 4 : 32;
}

Split SplitOf(const Gemv& call) {
  const bool across = call.transpose == Transpose::kNo;
  const int piece_rows = kLanes * device::kVectorBytes / call.precision.bytes();
  const int64_t tiles = CeilDiv(call.y_length(), across ? piece_rows : kInFlight);
  const int step = kGroups * (across ? kInFlight : piece_rows);
  const int64_t steps = CeilDiv(call.x_length(), step);
  const int64_t wanted_blocks = int64_t{CurrentLaunchTarget().compute_units} * BlocksPerCu(call);
  const int64_t parts = std::max<int64_t>(std::min(wanted_blocks / tiles, steps / kMinSteps), 1);
  const int64_t depth = CeilDiv(steps, parts) * step;
  return {tiles, CeilDiv(call.x_length(), depth), depth};
}

template <class T>
struct Job {
  Columns<const T> a;
  Strided<const T> x;
  int64_t x_length;
  bool conjugate;
  Split split;
  Sums<T> sums;

  KERNELGATE_DEVICE int64_t tile() const { return blockIdx.x % static_cast<uint32_t>(split.tiles); }
  KERNELGATE_DEVICE int64_t part() const { return blockIdx.x / static_cast<uint32_t>(split.tiles); }
  KERNELGATE_DEVICE int64_t begin() const { return part() * split.depth; }
  KERNELGATE_DEVICE int64_t end() const { return min(begin() + split.depth, x_length); }
};

// The groups take turns at the columns.
template <bool kPacked, class T>
KERNELGATE_DEVICE void SumAcross(const Job<T>& job, int64_t row, int rows, T* of_group) {
  using Held = Piece<T, kPacked>;
  Held sums = {};
  const int64_t end = job.end();
#pragma unroll 1
  for (int64_t first = job.begin() + Group(); first < end; first += kInFlight * kGroups) {
    Held pieces[kInFlight] = {};
    T factors[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int64_t column = first + i * kGroups;
      if (column >= end) continue;
      pieces[i] = Held::Load(job.a.Down(row, column), rows);
      factors[i] = job.x[column];
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
      for (int j = 0; j < Held::kValues; ++j) {
        sums.values[j] = MultiplyAdd(pieces[i].values[j], factors[i], sums.values[j]);
      }
    }
  }
#pragma unroll
  for (int j = 0; j < Held::kValues; ++j) of_group[Held::Position(j)] = sums.values[j];
}

template <class T>
__global__ void __launch_bounds__(kThreads) AcrossKernel(Job<T> job) {
  __shared__ T of_groups[kGroups][kPieceRows<T>];
  device::LaunchDependentGrids();
  const int64_t row = job.tile() * kPieceRows<T>;
  const int rows = ClampCount(job.sums.length - row, kPieceRows<T>);
  if (rows == kPieceRows<T> && job.a.ArePacked()) {
    SumAcross<true>(job, row, rows, of_groups[Group()]);
  } else {
    SumAcross<false>(job, row, rows, of_groups[Group()]);
  }
  __syncthreads();
  const int mine = static_cast<int>(threadIdx.x);
  if (mine < rows) job.sums.Put(job.part(), row + mine, SumOverGroups(of_groups, mine));
}

template <bool kPacked, class T>
KERNELGATE_DEVICE void AddDown(const Job<T>& job, int64_t row, int rows, int64_t first,
                               T (&sums)[kInFlight]) {
  using Held = Share<T, 1, kThreads, kPacked>;
  Held pieces[kInFlight] = {};
#pragma unroll
  for (int i = 0; i < kInFlight; ++i) {
    if (first + i < job.sums.length) pieces[i] = Held::Load(job.a.Down(row, first + i), rows);
  }
  const Held x = Held::Load(job.x.From(row), rows);
#pragma unroll
  for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
    for (int j = 0; j < Held::kValues; ++j) {
      sums[i] = MultiplyAdd(ConjugatedIf(job.conjugate, pieces[i].values[j]), x.values[j], sums[i]);
    }
  }
}

// The whole block goes down a few columns, which share each load of x.
template <class T>
__global__ void __launch_bounds__(kThreads) DownKernel(Job<T> job) {
  constexpr int kStep = kGroups * kPieceRows<T>;
  __shared__ T of_groups[kGroups][kInFlight];
  device::LaunchDependentGrids();
  const int64_t first = job.tile() * kInFlight, end = job.end();
  int64_t row = job.begin();
  T sums[kInFlight] = {};
  if (job.a.ArePacked() && job.x.IsPacked()) {
#pragma unroll 1
    for (; row + kStep <= end; row += kStep) AddDown<true>(job, row, kStep, first, sums);
  }
#pragma unroll 1
  for (; row < end; row += kStep)
    AddDown<false>(job, row, ClampCount(end - row, kStep), first, sums);
  const T sum = SumEachOverLanes(sums);
  if (Lane() < kInFlight) of_groups[Group()][Lane()] = sum;
  __syncthreads();
  const int mine = static_cast<int>(threadIdx.x);
  if (mine < ClampCount(job.sums.length - first, kInFlight)) {
    job.sums.Put(job.part(), first + mine, SumOverGroups(of_groups, mine));
  }
}

bool Multiplies(const Gemv& call) {
  return call.m > 0 && call.n > 0 && !call.alpha.Is(0, call.precision);
}

template <class T>
LaunchStatus LaunchGemv(const Gemv& call, Stream stream) {
  if (!Multiplies(call)) return AddParts(SumsOf<T>(call, call.y_length(), false), {0}, stream);
  const Split split = SplitOf(call);
  const Job<T> job = {{static_cast<const T*>(call.a.data), call.a.leading_dimension},
                      Elements<const T>(call.x, call.x_length()),
                      call.x_length(),
                      call.transpose == Transpose::kConjugate,
                      split,
                      SumsOf<T>(call, call.y_length(), split.parts > 1)};
  const auto kernel = call.transpose == Transpose::kNo ? AcrossKernel<T> : DownKernel<T>;
  const LaunchStatus status =
      device::Launch(kernel, {split.tiles * split.parts, kThreads}, stream, job);
  return status.ok() && split.parts > 1 ? AddParts(job.sums, {split.parts}, stream) : status;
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
