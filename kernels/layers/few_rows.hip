// A block's four groups of 32 lanes each take a quarter of every step of K, for the whole tile.
// Blocks split K too, and a second kernel adds their parts in a fixed order.

#include <algorithm>

#include "kernelgate/kernels/layers/few_rows.h"
#include "kernelgate/kernels/layers/parts.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::layers {
namespace {

constexpr int kTileM = 40, kTileN = 64, kDepth = 32, kStages = 3;
constexpr int kGroups = 4, kBlockThreads = 32 * kGroups, kResidentBlocks = 3;
// A lane's share of the tile: every fourth row and every eighth column.
constexpr int kLaneRows = kTileM / 4, kLaneColumns = kTileN / 8;
// The padding puts neighbouring rows in different banks.
constexpr int kPitch = kDepth + 4, kSumPitch = kTileN + 8;
constexpr int kStageFloats = (kTileN + kTileM) * kPitch;
constexpr int kSharedFloats = std::max(kStages * kStageFloats, kGroups * kTileM * kSumPitch);

struct Split {
  int parts;
  int steps_each;
};

// The one that gives the busiest compute unit least to do.
Split ChooseSplit(const FewRowsArgs& args) {
  constexpr int kMaxParts = 16, kStepsToStartAndEnd = 2;
  const int64_t tiles = CeilDiv(args.m, kTileM) * CeilDiv(args.n, kTileN);
  const int64_t steps = std::max<int64_t>(CeilDiv(args.k, kDepth), 1);
  Split best = {};
  int64_t least = INT64_MAX;
  for (int wanted = 1; wanted <= kMaxParts; ++wanted) {
    const int64_t each = CeilDiv(steps, wanted), parts = CeilDiv(steps, each);
    const int64_t blocks = CeilDiv(tiles * parts, CurrentLaunchTarget().compute_units);
    const int64_t cost = std::max<int64_t>(blocks, kResidentBlocks) * (each + kStepsToStartAndEnd);
    if (cost >= least) continue;
    least = cost;
    best = {static_cast<int>(parts), static_cast<int>(each)};
  }
  return best;
}

// Rows past `rows`, and all of a step that is not `present`, become zeros.
template <int kRows>
KERNELGATE_DEVICE void Fetch(float* to, const float* from, int rows, int k, bool present) {
  constexpr int kRowsAtOnce = kBlockThreads / (kDepth / 4);
  const int first = threadIdx.x / (kDepth / 4);
#pragma unroll
  for (int i = 0; i < kRows; i += kRowsAtOnce) {
    const int row = first + i;
    if (row >= kRows) break;
    const bool real = present && row < rows;
    const float* source = from + (real ? row * k : 0);
    if (device::HasAsyncCopies()) {
      device::CopyAsync(to + row * kPitch, source, real);
    } else {
      (real ? Vector<float>::Load(source) : Vector<float>{}).Store(to + row * kPitch);
    }
  }
}

__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks)
    FewRowsKernel(FewRowsArgs args, Divisor column_tiles, Divisor row_tiles, Split split) {
  Begin();
  float* shared = reinterpret_cast<float*>(device::DynamicShared());
  const int m = args.m, n = args.n, k = args.k;
  uint32_t part = blockIdx.x;
  const int first_column = column_tiles.DivMod(part) * kTileN;
  const int first_row = row_tiles.DivMod(part) * kTileM;
  const int begin = part * split.steps_each * kDepth;
  const int steps = min(split.steps_each, (k - begin + kDepth - 1) / kDepth);
  const auto fetch = [&](int step, int stage) {
    if (step < steps) {
      const int within = threadIdx.x % (kDepth / 4) * 4, at = begin + step * kDepth + within;
      float* to = shared + stage * kStageFloats + within;
      const int from = at < k ? at : 0;
      Fetch<kTileN>(to, args.w + first_column * k + from, n - first_column, k, at < k);
      Fetch<kTileM>(to + kTileN * kPitch, args.x + first_row * k + from, m - first_row, k, at < k);
    }
    device::CopyAsyncCommit();
  };

  const int group = threadIdx.x / 32, row = threadIdx.x % 32 / 8, column = threadIdx.x % 8;
  float sums[kLaneRows][kLaneColumns] = {};
#pragma unroll
  for (int step = 0; step < kStages - 1; ++step) fetch(step, step);
  for (int step = 0, stage = 0; step < steps;
       ++step, stage = stage == kStages - 1 ? 0 : stage + 1) {
    device::CopyAsyncWait<kStages - 2>();
    __syncthreads();
    fetch(step + kStages - 1, stage == 0 ? kStages - 1 : stage - 1);
#pragma unroll
    for (int at = 0; at < kDepth / kGroups; at += 4) {
      const float* from = shared + stage * kStageFloats + group * (kDepth / kGroups) + at;
      Vector<float> w[kLaneColumns];
#pragma unroll
      for (int j = 0; j < kLaneColumns; ++j)
        w[j] = Vector<float>::Load(from + (column + 8 * j) * kPitch);
#pragma unroll
      for (int i = 0; i < kLaneRows; ++i) {
        const auto x = Vector<float>::Load(from + (kTileN + row + 4 * i) * kPitch);
#pragma unroll
        for (int e = 0; e < 4; ++e) {
#pragma unroll
          for (int j = 0; j < kLaneColumns; ++j) sums[i][j] += x[e] * w[j][e];
        }
      }
    }
  }

  __syncthreads();
#pragma unroll
  for (int i = 0; i < kLaneRows; ++i) {
#pragma unroll
    for (int j = 0; j < kLaneColumns; ++j) {
      shared[(group * kTileM + row + 4 * i) * kSumPitch + column + 8 * j] = sums[i][j];
    }
  }
  __syncthreads();
  const bool whole = split.parts == 1;
  float* to = whole ? args.y : args.workspace + int64_t{part} * m * n;
  const int j = threadIdx.x % kTileN, rows = first_column + j < n ? min(kTileM, m - first_row) : 0;
#pragma unroll 4
  for (int i = threadIdx.x / kTileN; i < rows; i += kBlockThreads / kTileN) {
    const int at = (first_row + i) * n + first_column + j;
    float total = whole && args.residual != nullptr ? args.residual[at] : 0;
#pragma unroll
    for (int g = 0; g < kGroups; ++g) total += shared[(g * kTileM + i) * kSumPitch + j];
    to[at] = total;
  }
}

__global__ void __launch_bounds__(kThreads) AddPartsKernel(FewRowsArgs args, int parts) {
  Begin();
  const int64_t at = ThreadNumber(), count = args.m * args.n;
  if (at >= count) return;
  float total = 0;
#pragma unroll 4
  for (int part = 0; part < parts; ++part) total += args.workspace[part * count + at];
  args.y[at] = args.residual == nullptr ? total : total + args.residual[at];
}

}  // namespace

int64_t FewRowsWorkspaceBytes(const FewRowsArgs& args) {
  const int parts = ChooseSplit(args).parts;
  return parts == 1 ? 0 : parts * args.m * args.n * int64_t{sizeof(float)};
}

LaunchStatus FewRowsProduct(const FewRowsArgs& args, Stream stream) {
  LaunchStatus status =
      FirstFailure(CheckTensors({{args.m, args.k}, {args.n, args.k}, {args.m, args.n}},
                                {args.x, args.w, args.y}, kVectorBytes),
                   CheckWholeVectors(kF32, args.k));
  if (!status.ok()) return status;
  const Split split = ChooseSplit(args);
  if (split.parts > 1 && args.workspace == nullptr) {
    return LaunchStatus::InvalidArgument("few rows: the workspace is null");
  }
  const int64_t row_tiles = CeilDiv(args.m, kTileM), column_tiles = CeilDiv(args.n, kTileN);
  status = device::Launch(FewRowsKernel,
                          {.blocks = row_tiles * column_tiles * split.parts,
                           .threads = kBlockThreads,
                           .shared_bytes = kSharedFloats * int{sizeof(float)},
                           .dependent_launch = true},
                          stream, args, Divisor(column_tiles), Divisor(row_tiles), split);
  if (!status.ok() || split.parts == 1) return status;
  return LaunchThreads(AddPartsKernel, args.m * args.n, stream, args, split.parts);
}

}  // namespace kernelgate::kernels::layers
