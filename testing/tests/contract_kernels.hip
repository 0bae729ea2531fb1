#include <hip/hip_runtime.h>

#include "kernelgate/testing/tests/contract_kernels.h"

namespace kernelgate::testing {
namespace {

constexpr int kThreads = 64;

unsigned BlocksFor(int count) { return count / kThreads + 1; }
__device__ int Item() { return static_cast<int>(blockIdx.x * kThreads + threadIdx.x); }

__global__ void ClearKernel(Compaction how, int32_t* counts, int rows) {
  if (Item() < rows) counts[Item()] = how == Compaction::kMiscounts ? 1 : 0;
}

__global__ void CompactKernel(Compaction how, const float* x, int rows, int columns, float* values,
                              int32_t* positions, int32_t* counts) {
  const int i = Item(), row = i / columns;
  int column = i % columns;
  if (row >= rows || !(x[i] > 0) || (how == Compaction::kDropsLast && column == columns - 1))
    return;
  if (how == Compaction::kRepeatsOne && column == 1 && x[i - 1] > 0) column = 0;
  const int slot = atomicAdd(&counts[row], 1);
  if (slot >= columns) return;
  values[row * columns + slot] = x[row * columns + column];
  positions[row * columns + slot] = how == Compaction::kSwapsPositions ? column ^ 1 : column;
}

__global__ void TopKernel(TopK how, const int16_t* x, int rows, int columns, int k, int16_t* values,
                          int64_t* positions) {
  const int row = Item();
  if (row >= rows) return;
  x += row * columns;
  const auto precedes = [&](int a, int b) {
    if (x[a] != x[b] || how == TopK::kSkipsTies) return x[a] > x[b];
    return how == TopK::kLastOfTies ? a > b : a < b;
  };
  int previous = -1, first_of_value = -1;
  for (int rank = 0; rank < k; ++rank) {
    int best = -1;
    for (int j = 0; j < columns; ++j) {
      if ((previous < 0 || precedes(previous, j)) && (best < 0 || precedes(j, best))) best = j;
    }
    if (best < 0) best = previous;
    if (previous < 0 || x[best] != x[previous]) first_of_value = best;
    const int slot = row * k + (how == TopK::kRising ? k - 1 - rank : rank);
    values[slot] = x[best];
    positions[slot] = how == TopK::kRepeatsTies ? first_of_value : best;
    previous = best;
  }
}

__global__ void SegmentsKernel(bool right, const float* x, int total, const int32_t* offsets,
                               int segments, float* sums) {
  const int segment = Item();
  if (segment >= segments) return;
  int j = offsets[segment];
  float sum = right || j == total ? 0 : x[j++];
  for (; j < offsets[segment + 1]; ++j) sum += x[j];
  sums[segment] = sum;
}

__global__ void PagesKernel(bool right, const float* pool, int pages, const int32_t* table,
                            int entries, int run, float* y) {
  const int entry = Item() / 4;
  if (entry >= entries) return;
  const int page = right ? table[entry] : (table[entry / run * run] + entry % run) % pages;
  y[Item()] = pool[page * 4 + Item() % 4];
}

__global__ void ScatterKernel(bool right, const float* x, const int64_t* order, int rows,
                              int columns, float* y) {
  const int i = Item();
  if (i >= rows * columns) return;
  const int64_t other = i - i % columns + order[i];
  y[right ? other : i] = x[right ? i : other];
}

__global__ void SolveKernel(bool right, const float* a, const float* b, int n, float* x) {
  for (int i = 0; i < n; ++i) {
    float rest = b[i];
    for (int j = right || i < n - 1 ? 0 : 1; j < i; ++j) rest -= a[i * n + j] * x[j];
    x[i] = rest / a[i * n + i];
  }
}

}  // namespace

LaunchStatus Compact(Compaction how, const float* x, int rows, int columns, float* values,
                     int32_t* positions, int32_t* counts, Stream stream) {
  ClearKernel<<<BlocksFor(rows), kThreads, 0, stream>>>(how, counts, rows);
  CompactKernel<<<BlocksFor(rows * columns), kThreads, 0, stream>>>(how, x, rows, columns, values,
                                                                    positions, counts);
  return LastLaunchStatus();
}

LaunchStatus SelectTop(TopK how, const int16_t* x, int rows, int columns, int k, int16_t* values,
                       int64_t* positions, Stream stream) {
  TopKernel<<<BlocksFor(rows), kThreads, 0, stream>>>(how, x, rows, columns, k, values, positions);
  return LastLaunchStatus();
}

LaunchStatus SumSegments(bool right, const float* x, int total, const int32_t* offsets,
                         int segments, float* sums, Stream stream) {
  SegmentsKernel<<<BlocksFor(segments), kThreads, 0, stream>>>(right, x, total, offsets, segments,
                                                               sums);
  return LastLaunchStatus();
}

LaunchStatus GatherPages(bool right, const float* pool, int pages, const int32_t* table,
                         int entries, int run, float* y, Stream stream) {
  PagesKernel<<<BlocksFor(4 * entries), kThreads, 0, stream>>>(right, pool, pages, table, entries,
                                                               run, y);
  return LastLaunchStatus();
}

LaunchStatus ScatterRows(bool right, const float* x, const int64_t* order, int rows, int columns,
                         float* y, Stream stream) {
  ScatterKernel<<<BlocksFor(rows * columns), kThreads, 0, stream>>>(right, x, order, rows, columns,
                                                                    y);
  return LastLaunchStatus();
}

LaunchStatus SolveLower(bool right, const float* a, const float* b, int n, float* x,
                        Stream stream) {
  SolveKernel<<<1, 1, 0, stream>>>(right, a, b, n, x);
  return LastLaunchStatus();
}

}  // namespace kernelgate::testing
