#include <cmath>

#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/kernels/layers/rowwise.h"

namespace kernelgate::kernels::layers {
namespace {

constexpr int kNormLanes = device::kMinWaveSize, kNormThreads = 128;

// A row stays in the registers of its lanes, and every load goes out before the first sum.
template <class T>
__global__ void __launch_bounds__(kNormThreads) ShortLayerNormKernel(LayerNormArgs args) {
  constexpr int kWidth = kVectorWidth<T>, kSteps = kMaxShortRowBytes / kVectorBytes / kNormLanes;
  BeginDependentLaunch();
  const int row = (blockIdx.x * kNormThreads + threadIdx.x) / kNormLanes;
  const int first = threadIdx.x % kNormLanes * kWidth, n = row < args.m ? args.n : 0;
  const auto column = [&](int step) { return first + step * kNormLanes * kWidth; };
  Vector<T> x[kSteps] = {}, gamma[kSteps] = {}, beta[kSteps] = {};
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    if (column(step) >= n) continue;
    x[step] = ReadVector<T>(args.x, row * n + column(step));
    gamma[step] = ReadVector<T>(args.gamma, column(step));
    beta[step] = ReadVector<T>(args.beta, column(step));
  }
  const auto mean_of = [&](auto term) {
    float sum[1] = {};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (column(step) >= n) continue;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) sum[0] += term(x[step][i]);
    }
    WaveSum(sum, kNormLanes);
    return sum[0] / static_cast<float>(args.n);
  };
  const float mean = mean_of([](float value) { return value; });
  const float scale =
      rsqrtf(mean_of([=](float value) { return (value - mean) * (value - mean); }) + args.epsilon);
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    if (column(step) >= n) continue;
    float y[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i)
      y[i] = (x[step][i] - mean) * scale * gamma[step][i] + beta[step][i];
    WriteVector<T>(args.y, row * n + column(step), y);
  }
  if (first != 0 || n == 0) return;
  args.mean[row] = mean;
  args.inverse_deviation[row] = scale;
}

// A single block runs, and each thread takes whole rows.
template <class T>
__global__ void __launch_bounds__(kThreads)
    CrossEntropyKernel(Rows rows, const void* logits, const int32_t* labels, float* loss,
                       void* gradient) {
  BeginDependentLaunch();
  const auto count = static_cast<float>(rows.m);
  float total = 0;
  for (int64_t row = threadIdx.x; row < rows.m; row += kThreads) {
    const T* own = static_cast<const T*>(logits) + row * rows.n;
    const int label = labels[row];
    float maximum = -INFINITY, sum = 0;
    for (int j = 0; j < rows.n; ++j) maximum = fmaxf(maximum, Read<T>(own, j));
    for (int j = 0; j < rows.n; ++j) sum += expf(Read<T>(own, j) - maximum);
    for (int j = 0; j < rows.n; ++j) {
      const float probability = expf(Read<T>(own, j) - maximum) / sum;
      Write<T>(gradient, row * rows.n + j, (probability - (j == label ? 1.0f : 0.0f)) / count);
    }
    total += label >= 0 && label < rows.n ? logf(sum) - (Read<T>(own, label) - maximum) : NAN;
  }
  total = BlockSum(total);
  if (threadIdx.x == 0) *loss = total / count;
}

KERNELGATE_DEVICE int IdOf(const Lookup& lookup, int row) {
  return lookup.ids == nullptr ? row / lookup.repeat : lookup.ids[row];
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    EmbedKernel(Rows rows, Lookup lookup, const void* table, const void* positions, float factor,
                void* y) {
  constexpr int kWidth = kVectorWidth<T>;
  BeginDependentLaunch();
  const int row = blockIdx.x, id = IdOf(lookup, row);
  const bool known = id >= 0 && id < lookup.table_rows;
  for (int at = threadIdx.x * kWidth; at < rows.n; at += kThreads * kWidth) {
    const Vector<T> word = ReadVector<T>(table, (known ? id : 0) * rows.n + at);
    const Vector<T> position = positions == nullptr
                                   ? Vector<T>{}
                                   : ReadVector<T>(positions, row / lookup.repeat * rows.n + at);
    float results[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i) results[i] = known ? (word[i] + position[i]) * factor : NAN;
    WriteVector<T>(y, row * rows.n + at, results);
  }
}

// Each block takes one row of dy. Of the rows that share an id, the first adds them all.
template <class T>
__global__ void __launch_bounds__(kThreads)
    EmbedGradientKernel(Rows rows, Lookup lookup, const void* dy, float factor, void* table) {
  constexpr int kWidth = kVectorWidth<T>;
  BeginDependentLaunch();
  const int row = blockIdx.x, id = IdOf(lookup, row);
  if (id < 0 || id >= lookup.table_rows) return;
  int end = min(static_cast<int>(rows.m), row + lookup.repeat);
  if (lookup.ids != nullptr) {
    bool earlier = false, later = false;
    for (int other = threadIdx.x; other < rows.m; other += kThreads) {
      const bool same = lookup.ids[other] == id;
      earlier |= same && other < row;
      later |= same && other > row;
    }
    if (__syncthreads_or(earlier)) return;
    end = __syncthreads_or(later) ? static_cast<int>(rows.m) : row + 1;
  } else if (row % lookup.repeat != 0) {
    return;
  }
  for (int at = threadIdx.x * kWidth; at < rows.n; at += kThreads * kWidth) {
    float sums[kWidth] = {};
    for (int other = row; other < end; ++other) {
      if (lookup.ids != nullptr && lookup.ids[other] != id) continue;
      const Vector<T> values = ReadVector<T>(dy, other * rows.n + at);
#pragma unroll
      for (int i = 0; i < kWidth; ++i) sums[i] += values[i];
    }
#pragma unroll
    for (float& sum : sums) sum *= factor;
    WriteVector<T>(table, id * rows.n + at, sums);
  }
}

LaunchStatus CheckRows(Rows rows, std::initializer_list<const void*> pointers) {
  return FirstFailure(CheckTensors({{rows.m, rows.n}}, pointers, kVectorBytes),
                      CheckWholeVectors(rows.type, rows.n));
}

LaunchStatus CheckLookup(Rows rows, Lookup lookup, std::initializer_list<const void*> pointers) {
  return FirstFailure(CheckRows(rows, pointers),
                      CheckTensors({{lookup.table_rows, rows.n}, {lookup.repeat, 2}}, {}, 1));
}

}  // namespace

LaunchStatus ShortLayerNorm(const LayerNormArgs& args, Stream stream) {
  const LaunchStatus status =
      CheckRows({args.type, args.m, args.n},
                {args.x, args.gamma, args.beta, args.y, args.mean, args.inverse_deviation});
  if (!status.ok()) return status;
  if (args.n * SizeOf(args.type) > kMaxShortRowBytes || args.x_stride != args.n ||
      args.y_stride != args.n) {
    return LaunchStatus::Unsupported("short layer norm: the rows are too long, or not packed");
  }
  const device::Grid grid = {.blocks = CeilDiv(args.m * kNormLanes, kNormThreads),
                             .threads = kNormThreads,
                             .dependent_launch = true};
  return WithType(args.type, [&](auto element) {
    return device::Launch(ShortLayerNormKernel<decltype(element)>, grid, stream, args);
  });
}

LaunchStatus CrossEntropy(Rows rows, const void* logits, const int32_t* labels, float* loss,
                          void* gradient, Stream stream) {
  const LaunchStatus status =
      CheckTensors({{rows.m, rows.n}}, {logits, labels, loss, gradient}, sizeof(float));
  if (!status.ok()) return status;
  return WithType(rows.type, [&](auto element) {
    return LaunchBlocks(CrossEntropyKernel<decltype(element)>, 1, stream, rows, logits, labels,
                        loss, gradient);
  });
}

LaunchStatus Embed(Rows rows, Lookup lookup, const void* table, const void* positions, float factor,
                   void* y, Stream stream) {
  const LaunchStatus status =
      CheckLookup(rows, lookup, {table, positions == nullptr ? table : positions, y});
  if (!status.ok()) return status;
  return WithType(rows.type, [&](auto element) {
    return LaunchBlocks(EmbedKernel<decltype(element)>, rows.m, stream, rows, lookup, table,
                        positions, factor, y);
  });
}

LaunchStatus EmbedGradient(Rows rows, Lookup lookup, const void* dy, float factor, void* table,
                           Stream stream) {
  if (const LaunchStatus status = CheckLookup(rows, lookup, {dy, table}); !status.ok())
    return status;
  return WithType(rows.type, [&](auto element) {
    const size_t bytes = lookup.table_rows * rows.n * sizeof(element);
    if (hipMemsetAsync(table, 0, bytes, stream) != hipSuccess) return LastLaunchStatus();
    // A dependent launch can overlap only a kernel, and the previous call is a memset.
    return device::Launch(EmbedGradientKernel<decltype(element)>, {rows.m, kThreads}, stream, rows,
                          lookup, dy, factor, table);
  });
}

}  // namespace kernelgate::kernels::layers
