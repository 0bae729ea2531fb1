// dot, nrm2 and iamax are two-pass reductions. Each block reduces its tiles to one State, and a
// second kernel merges those. A State starts as zeros, and an element of zero never changes it.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/blas/fragment.h"
#include "kernelgate/kernels/blas/numbers.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

template <class T>
struct DotReduction {
  using State = T;
  static constexpr bool kReadsY = true;
  T* result;
  bool conjugate;

  KERNELGATE_DEVICE void Add(T& sum, int64_t, T x, T y) const {
    sum = MultiplyAdd(ConjugatedIf(conjugate, x), y, sum);
  }
  static KERNELGATE_DEVICE T Merge(T a, T b) { return a + b; }
  KERNELGATE_DEVICE void Finish(T sum) const { *result = sum; }
};

// The squares of f32 neither overflow nor underflow in f64.
struct WideSquares {
  double sum;

  KERNELGATE_DEVICE void Add(double x) { sum += x * x; }
  KERNELGATE_DEVICE WideSquares operator+(WideSquares other) const { return {sum + other.sum}; }
  KERNELGATE_DEVICE float Root() const { return static_cast<float>(sqrt(sum)); }
};

// Blue's algorithm scales tiny and huge numbers, and sums them apart. Each sum has room for 2^60
// squares. NaN goes into the plain sum.
struct ScaledSquares {
  static constexpr double kUp = 0x1p600, kDown = 0x1p-600;
  double tiny;
  double plain;
  double huge;

  KERNELGATE_DEVICE void Add(double x) {
    const bool is_tiny = fabs(x) < 0x1p-480, is_huge = fabs(x) > 0x1p480;
    const double scaled = x * (is_tiny ? kUp : is_huge ? kDown : 1.0);
    if (is_tiny) tiny += scaled * scaled;
    if (is_huge) huge += scaled * scaled;
    if (!is_tiny && !is_huge) plain += scaled * scaled;
  }
  KERNELGATE_DEVICE ScaledSquares operator+(ScaledSquares other) const {
    return {tiny + other.tiny, plain + other.plain, huge + other.huge};
  }
  KERNELGATE_DEVICE double Root() const {
    if (huge != 0) return sqrt(huge + plain * kDown * kDown) * kUp;
    if (plain != 0) return sqrt(plain + tiny * kDown * kDown);
    return sqrt(tiny) * kDown;
  }
};

template <class T>
struct Nrm2Reduction {
  using State = std::conditional_t<sizeof(RealOf<T>) == 4, WideSquares, ScaledSquares>;
  static constexpr bool kReadsY = false;
  RealOf<T>* result;

  KERNELGATE_DEVICE void Add(State& squares, int64_t, T x, T) const {
    if constexpr (kIsComplex<T>) {
      squares.Add(x.re);
      squares.Add(x.im);
    } else {
      squares.Add(x);
    }
  }
  static KERNELGATE_DEVICE State Merge(State a, State b) { return a + b; }
  KERNELGATE_DEVICE void Finish(State squares) const { *result = squares.Root(); }
};

KERNELGATE_DEVICE float Magnitude(float x) { return fabsf(x); }
KERNELGATE_DEVICE double Magnitude(double x) { return fabs(x); }
template <class Real>
KERNELGATE_DEVICE Real Magnitude(Complex<Real> x) {
  return Magnitude(x.re) + Magnitude(x.im);
}

template <class T>
struct IamaxReduction {
  using Real = RealOf<T>;
  // A position is as wide as Real, so that a State has no padding to shuffle.
  using Position = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  struct State {
    Real magnitude;
    Position position;
  };
  static constexpr bool kReadsY = false;
  int32_t* result;
  bool empty;

  // A thread meets its elements in rising order.
  KERNELGATE_DEVICE void Add(State& best, int64_t i, T x, T) const {
    const auto position = static_cast<uint32_t>(i);
    Real magnitude = Magnitude(x);
    if (position == 0 && magnitude != magnitude) magnitude = INFINITY;
    if (magnitude > best.magnitude) best = {magnitude, position};
  }
  static KERNELGATE_DEVICE State Merge(State a, State b) {
    const bool first =
        a.magnitude == b.magnitude ? a.position < b.position : a.magnitude > b.magnitude;
    return {first ? a.magnitude : b.magnitude, first ? a.position : b.position};
  }
  KERNELGATE_DEVICE void Finish(State best) const {
    *result = empty ? 0 : static_cast<int32_t>(best.position) + 1;
  }
};

// Only thread 0 gets the whole block's result.
template <class Reduction, class State>
KERNELGATE_DEVICE State BlockReduce(State mine) {
  __shared__ State of_warps[kWarps];
  const auto merge = [](State a, State b) { return Reduction::Merge(a, b); };
  State states[1] = {mine};
  device::ShuffleReduce(states, kLanes, 1, merge);
  if (Lane() == 0) of_warps[Warp()] = states[0];
  __syncthreads();
  if (threadIdx.x != 0) return mine;
#pragma unroll
  for (int warp = 1; warp < kWarps; ++warp) states[0] = merge(states[0], of_warps[warp]);
  return states[0];
}

// A thread has 64 bytes in flight, from one vector or two.
template <class T, class Reduction, bool kVectorized>
using Tile = Fragment<T, Reduction::kReadsY ? 2 : 4, kThreads, kVectorized>;
constexpr int kBlocksPerCu = 4;

template <bool kVectorized, class T, class Reduction>
KERNELGATE_DEVICE void ReduceTile(Reduction reduction, Strided<const T> x, Strided<const T> y,
                                  int64_t start, int count, typename Reduction::State& state) {
  using Values = Tile<T, Reduction, kVectorized>;
  const Values xs = Values::Load(x.From(start), count);
  const Values ys = Reduction::kReadsY ? Values::Load(y.From(start), count) : Values{};
#pragma unroll
  for (int i = 0; i < Values::kValues; ++i) {
    reduction.Add(state, start + Values::Position(i), xs.values[i], ys.values[i]);
  }
}

template <class T, class Reduction>
__global__ void __launch_bounds__(kThreads)
    ReduceKernel(Reduction reduction, int64_t n, Strided<const T> x, Strided<const T> y,
                 typename Reduction::State* partials) {
  device::LaunchDependentGrids();
  constexpr int64_t kSpan = Tile<T, Reduction, true>::kSpan;
  const int64_t stride = gridDim.x * kSpan;
  int64_t start = blockIdx.x * kSpan;
  typename Reduction::State state = {};
  if (x.IsVectorizable() && y.IsVectorizable()) {
#pragma unroll 1
    for (; start + kSpan <= n; start += stride)
      ReduceTile<true>(reduction, x, y, start, kSpan, state);
  }
#pragma unroll 1
  for (; start < n; start += stride) {
    ReduceTile<false>(reduction, x, y, start, ClampCount(n - start, kSpan), state);
  }
  state = BlockReduce<Reduction>(state);
  if (threadIdx.x != 0) return;
  if (gridDim.x == 1) return reduction.Finish(state);
  partials[blockIdx.x] = state;
}

constexpr int kPartialsPerThread = 6;
constexpr int kMaxBlocks = kPartialsPerThread * kThreads;
constexpr int64_t kWorkspaceBytes = kMaxBlocks * sizeof(ScaledSquares);

template <class Reduction>
__global__ void __launch_bounds__(kThreads)
    MergeKernel(Reduction reduction, typename Reduction::State* partials, int count) {
  device::GridDependencySync();
  typename Reduction::State states[kPartialsPerThread] = {};
#pragma unroll
  for (int i = 0; i < kPartialsPerThread; ++i) {
    const int block = i * kThreads + static_cast<int>(threadIdx.x);
    if (block < count) states[i] = partials[block];
  }
#pragma unroll
  for (int i = 1; i < kPartialsPerThread; ++i) states[0] = Reduction::Merge(states[0], states[i]);
  states[0] = BlockReduce<Reduction>(states[0]);
  if (threadIdx.x == 0) reduction.Finish(states[0]);
}

template <class T, class Reduction>
LaunchStatus LaunchReduction(Reduction reduction, int64_t n, InVector x, InVector y,
                             Workspace workspace, Stream stream) {
  LaunchStatus status = CheckMemory({{x.data, sizeof(T), n > 0},
                                     {y.data, sizeof(T), n > 0},
                                     {reduction.result, sizeof(*reduction.result)}},
                                    workspace, kWorkspaceBytes);
  if (!status.ok()) return status;
  const int max_blocks = std::min(CurrentLaunchTarget().compute_units * kBlocksPerCu, kMaxBlocks);
  const int64_t tiles = std::max<int64_t>(CeilDiv(n, Tile<T, Reduction, true>::kSpan), 1);
  // This is the smallest grid that needs no more iterations than the largest, so all blocks end
  // together.
  const int64_t blocks = CeilDiv(tiles, CeilDiv(tiles, max_blocks));
  auto* partials = static_cast<typename Reduction::State*>(workspace.data);
  status = device::Launch(ReduceKernel<T, Reduction>, {blocks, kThreads}, stream, reduction, n,
                          Elements<const T>(x, n), Elements<const T>(y, n), partials);
  if (!status.ok() || blocks == 1) return status;
  return device::Launch(MergeKernel<Reduction>,
                        {.blocks = 1, .threads = kThreads, .dependent_launch = true}, stream,
                        reduction, partials, static_cast<int>(blocks));
}

}  // namespace

int64_t WorkspaceBytes(const Dot&) { return kWorkspaceBytes; }
int64_t WorkspaceBytes(const Nrm2&) { return kWorkspaceBytes; }
int64_t WorkspaceBytes(const Iamax&) { return kWorkspaceBytes; }

LaunchStatus Run(const Dot& given, Stream stream) {
  if (const LaunchStatus status = Check(given); !status.ok()) return status;
  const Dot call = Forwards(given);
  return WithElement(call.precision, [&](auto element) {
    using T = decltype(element);
    const DotReduction<T> reduction = {static_cast<T*>(call.result), call.conjugate};
    return LaunchReduction<T>(reduction, call.n, call.x, call.y, call.workspace, stream);
  });
}

LaunchStatus Run(const Nrm2& call, Stream stream) {
  if (const LaunchStatus status = Check(call); !status.ok()) return status;
  const int64_t n = call.x.increment < 1 ? 0 : call.n;
  return WithElement(call.precision, [&](auto element) {
    using T = decltype(element);
    const Nrm2Reduction<T> reduction = {static_cast<RealOf<T>*>(call.result)};
    return LaunchReduction<T>(reduction, n, call.x, call.x, call.workspace, stream);
  });
}

LaunchStatus Run(const Iamax& call, Stream stream) {
  if (const LaunchStatus status = Check(call); !status.ok()) return status;
  const int64_t n = call.x.increment < 1 ? 0 : call.n;
  return WithElement(call.precision, [&](auto element) {
    using T = decltype(element);
    const IamaxReduction<T> reduction = {static_cast<int32_t*>(call.result), n == 0};
    return LaunchReduction<T>(reduction, n, call.x, call.x, call.workspace, stream);
  });
}

}  // namespace kernelgate::kernels::blas
