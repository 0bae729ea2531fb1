// Computes a group norm whose groups are not whole vectors of channels, such as 32 groups of 10.
//
// RowKernel would read each group by itself, a few scalars from every pixel. These kernels instead
// read an image as one flat array of vectors. A thread's vectors are a whole number of pixels
// apart, so each of its kWidth columns stays on one channel. There are three launches: the first
// reduces each split of an image to moments for every group, the second merges the splits, and the
// third normalizes.
#ifndef KERNELGATE_KERNELS_NORM_NARROW_GROUPS_H_
#define KERNELGATE_KERNELS_NORM_NARROW_GROUPS_H_

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>

#include "kernelgate/kernels/norm/groupnorm.h"
#include "kernelgate/kernels/norm/moments.h"
#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/fast_math.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::narrow_groups {

using device::Divisor;
using Statistics = Moments<float>;

inline constexpr int kThreads = 256, kMaxThreads = 512;
// A thread loads this many vectors before it uses any.
inline constexpr int kBatch = 4;

// Cuts an image into splits of `threads` x `steps` vectors.
struct Tiling {
  Divisor threads;
  int steps;
  Divisor splits;
};

struct Plan {
  int width;
  uint32_t images;
  int image_vectors;
  Divisor groups, group_channels, channels;
  Tiling reduce, normalize;

  int64_t rows() const { return int64_t{images} * groups.value(); }
  // The workspace holds the moments of every split of every row, and then the rows' coefficients.
  int64_t partials() const { return rows() * reduce.splits.value(); }
  int64_t workspace_bytes() const { return (partials() + rows()) * int64_t{sizeof(Statistics)}; }
};

// Returns nothing if RowKernel suits the shape better, or it is too large for 32-bit indices.
inline std::optional<Plan> MakePlan(const GroupShape& shape, int element_bytes, bool aligned) {
  // These were tuned on an H100. Three launches do not pay for a small tensor of small groups, and
  // tiny images or groups would leave most threads idle.
  constexpr int kSmallGroup = 1024, kSmallTensor = 1 << 18, kThreadsPerCu = 1024;
  constexpr int kMinGroup = 64, kMinImage = 1024;
  constexpr int kMaxReduceSteps = 32, kMaxNormalizeSteps = 16;
  const int vector_width = device::kVectorBytes / element_bytes;
  const int64_t channels = shape.groups * shape.channels, image = shape.pixels * channels;
  const int64_t group = shape.pixels * shape.channels, elements = shape.images * image;
  const bool is_small =
      group < kMinGroup || image < kMinImage || (group < kSmallGroup && elements < kSmallTensor);
  if (shape.channels % vector_width == 0 || shape.pixels == 1 || is_small || elements == 0 ||
      elements > Divisor::kMax / 2) {
    return std::nullopt;
  }
  const int width = aligned && image % vector_width == 0 ? vector_width : 1;
  const int64_t vectors = image / width;
  // The channels repeat after `period` vectors. A thread takes more steps in a larger problem.
  const auto tile = [&](int64_t period, int max_steps) -> Tiling {
    const int64_t threads = std::max<int64_t>(kThreads / period, 1) * period;
    const int64_t resident = int64_t{CurrentLaunchTarget().compute_units} * kThreadsPerCu;
    const int64_t steps = std::clamp<int64_t>(
        CeilDiv(shape.images * vectors, resident * kBatch) * kBatch, kBatch, max_steps);
    return {Divisor(threads), static_cast<int>(steps), Divisor(CeilDiv(vectors, threads * steps))};
  };
  const int64_t period = channels / std::gcd<int64_t>(channels, width);
  // With a single group, the statistics do not depend on an element's channel.
  const Tiling reduce = tile(shape.groups == 1 ? 1 : period, kMaxReduceSteps);
  if (reduce.threads.value() > kMaxThreads || reduce.threads.value() < shape.groups)
    return std::nullopt;
  return Plan{width,
              static_cast<uint32_t>(shape.images),
              static_cast<int>(vectors),
              Divisor(shape.groups),
              Divisor(shape.channels),
              Divisor(channels),
              reduce,
              tile(period, kMaxNormalizeSteps)};
}

KERNELGATE_DEVICE Statistics Merge(const Statistics& a, const Statistics& b) {
  return Statistics::Merge(a, b, [](float count) { return device::FastReciprocal(count); });
}

// A thread's slice of an image is `count` vectors, which are tiling.threads apart.
struct Slice {
  int64_t first;
  int count;

  KERNELGATE_DEVICE Slice(const Plan& plan, const Tiling& tiling, uint32_t image, uint32_t split,
                          uint32_t thread) {
    const uint32_t threads = tiling.threads.value(),
                   start = split * tiling.steps * threads + thread;
    const int remaining = max(plan.image_vectors - static_cast<int>(start), 0);
    first = int64_t{image} * plan.image_vectors + start;
    count = min(static_cast<int>(tiling.threads.Quotient(remaining + threads - 1)), tiling.steps);
  }
};

// Reduces each of a thread's columns. Sums are taken about the column's first value, so that a
// large mean does not swamp them.
template <class T, int kWidth>
KERNELGATE_DEVICE void ReduceColumns(const device::Vector<T, kWidth>* x, int count, int stride,
                                     Statistics (&columns)[kWidth]) {
  using Vector = device::Vector<T, kWidth>;
  const Vector pivot = count > 0 ? Vector::Load(x) : Vector{};
  float sums[kWidth] = {}, squares[kWidth] = {};
#pragma unroll 1
  for (int step = 0; step < count; step += kBatch) {
    Vector batch[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) batch[i] = Vector::Load(x + min(step + i, count - 1) * stride);
#pragma unroll
    for (int i = 0; i < kBatch * kWidth; ++i) {
      const int j = i % kWidth;
      const float deviation = step + i / kWidth < count ? batch[i / kWidth][j] - pivot[j] : 0;
      sums[j] += deviation;
      squares[j] += deviation * deviation;
    }
  }
  const float inverse = device::FastReciprocal(static_cast<float>(max(count, 1)));
#pragma unroll
  for (int j = 0; j < kWidth; ++j) {
    const float shift = sums[j] * inverse;
    columns[j] = {static_cast<float>(count), pivot[j] + shift, squares[j] - sums[j] * shift};
  }
}

// A block reduces one split of an image to the moments of each group.
template <class T, int kWidth>
__global__ void __launch_bounds__(kMaxThreads)
    MomentsKernel(const Plan plan, const T* x, Statistics* partials) {
  using Vector = device::Vector<T, kWidth>;
  device::LaunchDependentGrids();
  const uint32_t threads = plan.reduce.threads.value(), groups = plan.groups.value();
  uint32_t image = blockIdx.x;
  const uint32_t split = plan.reduce.splits.DivMod(image);
  const Slice slice(plan, plan.reduce, image, split, threadIdx.x);
  Statistics columns[kWidth];
  ReduceColumns(reinterpret_cast<const Vector*>(x) + slice.first, slice.count, threads, columns);
  auto* shared = reinterpret_cast<Statistics*>(device::DynamicShared());
#pragma unroll
  for (int j = 0; j < kWidth; ++j) shared[j * threads + threadIdx.x] = columns[j];
  __syncthreads();

  // The threads now divide among the groups. Each merges some of its group's columns, and a tree in
  // shared memory merges the threads.
  uint32_t lane = threadIdx.x;
  const uint32_t group = plan.groups.DivMod(lane), lanes = plan.groups.Quotient(threads);
  const uint32_t group_columns = lane < lanes ? plan.groups.Quotient(threads * kWidth) : 0;
  Statistics merged = {};
#pragma unroll 1
  for (uint32_t i = lane; i < group_columns; i += lanes) {
    uint32_t pixel = i;
    const uint32_t channel = plan.group_channels.DivMod(pixel);
    const uint32_t column = (pixel * groups + group) * plan.group_channels.value() + channel;
    merged = Merge(merged, shared[column % kWidth * threads + column / kWidth]);
  }
  __syncthreads();
#pragma unroll 1
  for (uint32_t active = lanes; active > 1; active = (active + 1) / 2) {
    const uint32_t half = (active + 1) / 2;
    if (lane >= half && lane < active) shared[threadIdx.x] = merged;
    __syncthreads();
    if (lane + half < active) merged = Merge(merged, shared[threadIdx.x + half * groups]);
  }
  if (lane == 0)
    partials[(int64_t{image} * groups + group) * plan.reduce.splits.value() + split] = merged;
}

// Each 32 lanes merge the splits of one row, and compute its coefficients.
template <class Op>
__global__ void __launch_bounds__(kThreads)
    FinalizeKernel(const Op op, int64_t rows, int splits, const Statistics* partials,
                   typename Op::Coefficients* coefficients) {
  constexpr int kLanes = device::kMinWaveSize;
  device::LaunchDependentGrids();
  const int64_t row = int64_t{blockIdx.x} * (kThreads / kLanes) + threadIdx.x / kLanes;
  const int lane = threadIdx.x % kLanes;
  const auto merge = [](const Statistics& a, const Statistics& b) { return Merge(a, b); };
  Statistics merged[1] = {};
  device::GridDependencySync();
#pragma unroll 1
  for (int split = lane; row < rows && split < splits; split += kLanes) {
    merged[0] = merge(merged[0], partials[row * splits + split]);
  }
  device::ShuffleReduce(merged, kLanes, 1, merge);
  if (row < rows && lane == 0) coefficients[row] = op.Finalize(op.LoadRow(row), merged[0], true);
}

template <class Op, int kWidth>
__global__ void __launch_bounds__(kThreads)
    NormalizeKernel(const Plan plan, const Op op, const typename Op::Coefficients* of_rows,
                    const typename Op::Element* x, typename Op::Element* y) {
  using Vector = device::Vector<typename Op::Element, kWidth>;
  // Blocks run backwards, so that they start with what the first launch has left in the L2 cache.
  uint32_t image = (gridDim.x - 1 - blockIdx.x) * kThreads + threadIdx.x;
  const uint32_t thread = plan.normalize.threads.DivMod(image);
  const uint32_t split = plan.normalize.splits.DivMod(image);
  const auto channel = [&](int j) { return plan.channels.Remainder(thread * kWidth + j); };
  typename Op::template Operands<kWidth> operands = {};
#pragma unroll
  for (int j = 0; j < kWidth; ++j) {
    const auto one = op.template LoadOperands<1>({}, channel(j), y);
    operands.gamma.Insert(j, one.gamma.Bits(0));
    operands.beta.Insert(j, one.beta.Bits(0));
  }
  device::GridDependencySync();
  if (image >= plan.images) return;
  typename Op::Coefficients coefficients[kWidth];
#pragma unroll
  for (int j = 0; j < kWidth; ++j) {
    coefficients[j] =
        of_rows[image * plan.groups.value() + plan.group_channels.Quotient(channel(j))];
  }

  const Slice slice(plan, plan.normalize, image, split, thread);
  const int stride = static_cast<int>(plan.normalize.threads.value());
  const Vector* from = reinterpret_cast<const Vector*>(x) + slice.first;
  Vector* to = reinterpret_cast<Vector*>(y) + slice.first;
#pragma unroll 1
  for (int step = 0; step < slice.count; step += kBatch) {
    Vector batch[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      batch[i] = Vector::Load(from + min(step + i, slice.count - 1) * stride);
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      float values[kWidth];
#pragma unroll
      for (int j = 0; j < kWidth; ++j) values[j] = Op::Normalize({batch[i][j], 0}, coefficients[j]);
      op.Epilogue(values, operands);
      if (step + i < slice.count) Vector::From(values).Store(to + (step + i) * stride);
    }
  }
}

template <class Op, class T>
LaunchStatus Launch(const Plan& plan, const Op& op, const rows::Buffers<T>& buffers,
                    Stream stream) {
  using Coefficients = typename Op::Coefficients;
  static_assert(sizeof(Coefficients) <= sizeof(Statistics));
  constexpr int kWidth = device::kVectorWidth<T>;
  LaunchStatus status =
      rows::CheckWorkspace(plan.workspace_bytes(), buffers.workspace, buffers.workspace_bytes);
  if (!status.ok()) return status;
  auto* partials = static_cast<Statistics*>(buffers.workspace);
  auto* coefficients = reinterpret_cast<Coefficients*>(partials + plan.partials());
  const auto threads = static_cast<int>(plan.reduce.threads.value());
  const auto splits = static_cast<int>(plan.reduce.splits.value());
  const auto dependent = [](int64_t all_threads) {
    return device::Grid{
        .blocks = CeilDiv(all_threads, kThreads), .threads = kThreads, .dependent_launch = true};
  };
  status = device::Launch(
      plan.width == 1 ? MomentsKernel<T, 1> : MomentsKernel<T, kWidth>,
      {int64_t{plan.images} * splits, threads, threads * plan.width * int{sizeof(Statistics)}},
      stream, plan, buffers.x, partials);
  if (!status.ok()) return status;
  status =
      device::Launch(FinalizeKernel<Op>, dependent(plan.rows() * device::kMinWaveSize), stream, op,
                     plan.rows(), splits, static_cast<const Statistics*>(partials), coefficients);
  if (!status.ok()) return status;
  return device::Launch(plan.width == 1 ? NormalizeKernel<Op, 1> : NormalizeKernel<Op, kWidth>,
                        dependent(int64_t{plan.images} * plan.normalize.splits.value() *
                                  plan.normalize.threads.value()),
                        stream, plan, op, static_cast<const Coefficients*>(coefficients), buffers.x,
                        buffers.y);
}

}  // namespace kernelgate::kernels::narrow_groups

#endif  // KERNELGATE_KERNELS_NORM_NARROW_GROUPS_H_
