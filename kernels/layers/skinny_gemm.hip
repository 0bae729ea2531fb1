// The kernel uses both sliced-K and split-K. Each 32 lanes of a block compute the whole tile for a
// quarter of every K step. Blocks split K too, and a second kernel adds their partial sums in a
// fixed order.

#include <algorithm>

#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/kernels/layers/skinny_gemm.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::layers {
namespace {

constexpr int kTileM = 40, kTileN = 64, kTileK = 32, kStages = 3;
constexpr int kSlices = 4, kBlockThreads = 32 * kSlices, kBlocksPerCu = 3;
// A lane computes every fourth row and every eighth column of the tile.
constexpr int kLaneRows = kTileM / 4, kLaneColumns = kTileN / 8;
// The padding puts neighbouring rows in different banks.
constexpr int kPitch = kTileK + 4, kSumPitch = kTileN + 8;
constexpr int kStageFloats = (kTileN + kTileM) * kPitch;
constexpr int kSharedFloats = std::max(kStages * kStageFloats, kSlices * kTileM * kSumPitch);

struct SplitK {
  int splits;
  int steps_per_split;
};

// Returns the split that gives the busiest compute unit the least to do.
SplitK ChooseSplitK(const SkinnyGemmArgs& args) {
  constexpr int kMaxSplits = 16, kStepsToStartAndEnd = 2;
  const int64_t tiles = CeilDiv(args.m, kTileM) * CeilDiv(args.n, kTileN);
  const int64_t steps = std::max<int64_t>(CeilDiv(args.k, kTileK), 1);
  SplitK best = {};
  int64_t min_cost = INT64_MAX;
  for (int wanted = 1; wanted <= kMaxSplits; ++wanted) {
    const int64_t each = CeilDiv(steps, wanted), splits = CeilDiv(steps, each);
    const int64_t blocks = CeilDiv(tiles * splits, CurrentLaunchTarget().compute_units);
    const int64_t cost = std::max<int64_t>(blocks, kBlocksPerCu) * (each + kStepsToStartAndEnd);
    if (cost >= min_cost) continue;
    min_cost = cost;
    best = {static_cast<int>(splits), static_cast<int>(each)};
  }
  return best;
}

// Rows past `rows`, and all of a step that is not `present`, become zeros.
template <int kRows>
KERNELGATE_DEVICE void Fetch(float* to, const float* from, int rows, int k, bool present) {
  constexpr int kRowsAtOnce = kBlockThreads / (kTileK / 4);
  const int first = threadIdx.x / (kTileK / 4);
#pragma unroll
  for (int i = 0; i < kRows; i += kRowsAtOnce) {
    const int row = first + i;
    if (row >= kRows) break;
    const bool in_bounds = present && row < rows;
    const float* source = from + (in_bounds ? row * k : 0);
    if (device::HasAsyncCopies()) {
      device::CopyAsync(to + row * kPitch, source, in_bounds);
    } else {
      (in_bounds ? Vector<float>::Load(source) : Vector<float>{}).Store(to + row * kPitch);
    }
  }
}

__global__ void __launch_bounds__(kBlockThreads, kBlocksPerCu)
    SkinnyGemmKernel(SkinnyGemmArgs args, Divisor column_tiles, Divisor row_tiles, SplitK split_k) {
  BeginDependentLaunch();
  float* shared = reinterpret_cast<float*>(device::DynamicShared());
  const int m = args.m, n = args.n, k = args.k;
  uint32_t split = blockIdx.x;
  const int first_column = column_tiles.DivMod(split) * kTileN;
  const int first_row = row_tiles.DivMod(split) * kTileM;
  const int begin = split * split_k.steps_per_split * kTileK;
  const int steps = min(split_k.steps_per_split, (k - begin + kTileK - 1) / kTileK);
  const auto fetch = [&](int step, int stage) {
    if (step < steps) {
      const int within = threadIdx.x % (kTileK / 4) * 4, at = begin + step * kTileK + within;
      float* to = shared + stage * kStageFloats + within;
      const int from = at < k ? at : 0;
      Fetch<kTileN>(to, args.w + first_column * k + from, n - first_column, k, at < k);
      Fetch<kTileM>(to + kTileN * kPitch, args.x + first_row * k + from, m - first_row, k, at < k);
    }
    device::CopyAsyncCommit();
  };

  const int slice = threadIdx.x / 32, row = threadIdx.x % 32 / 8, column = threadIdx.x % 8;
  float sums[kLaneRows][kLaneColumns] = {};
#pragma unroll
  for (int step = 0; step < kStages - 1; ++step) fetch(step, step);
  for (int step = 0, stage = 0; step < steps;
       ++step, stage = stage == kStages - 1 ? 0 : stage + 1) {
    device::CopyAsyncWait<kStages - 2>();
    __syncthreads();
    fetch(step + kStages - 1, stage == 0 ? kStages - 1 : stage - 1);
#pragma unroll
    for (int at = 0; at < kTileK / kSlices; at += 4) {
      const float* from = shared + stage * kStageFloats + slice * (kTileK / kSlices) + at;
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
      shared[(slice * kTileM + row + 4 * i) * kSumPitch + column + 8 * j] = sums[i][j];
    }
  }
  __syncthreads();
  const bool whole = split_k.splits == 1;
  float* to = whole ? args.y : args.workspace + int64_t{split} * m * n;
  const int j = threadIdx.x % kTileN, rows = first_column + j < n ? min(kTileM, m - first_row) : 0;
#pragma unroll 4
  for (int i = threadIdx.x / kTileN; i < rows; i += kBlockThreads / kTileN) {
    const int at = (first_row + i) * n + first_column + j;
    float total = whole && args.residual != nullptr ? args.residual[at] : 0;
#pragma unroll
    for (int g = 0; g < kSlices; ++g) total += shared[(g * kTileM + i) * kSumPitch + j];
    to[at] = total;
  }
}

__global__ void __launch_bounds__(kThreads) SplitKReduceKernel(SkinnyGemmArgs args, int splits) {
  BeginDependentLaunch();
  const int64_t at = GlobalThreadIndex(), count = args.m * args.n;
  if (at >= count) return;
  float total = 0;
#pragma unroll 4
  for (int split = 0; split < splits; ++split) total += args.workspace[split * count + at];
  args.y[at] = args.residual == nullptr ? total : total + args.residual[at];
}

}  // namespace

int64_t SkinnyGemmWorkspaceBytes(const SkinnyGemmArgs& args) {
  const int splits = ChooseSplitK(args).splits;
  return splits == 1 ? 0 : splits * args.m * args.n * int64_t{sizeof(float)};
}

LaunchStatus SkinnyGemm(const SkinnyGemmArgs& args, Stream stream) {
  LaunchStatus status =
      FirstFailure(CheckTensors({{args.m, args.k}, {args.n, args.k}, {args.m, args.n}},
                                {args.x, args.w, args.y}, kVectorBytes),
                   CheckWholeVectors(kF32, args.k));
  if (!status.ok()) return status;
  const SplitK split_k = ChooseSplitK(args);
  if (split_k.splits > 1 && args.workspace == nullptr) {
    return LaunchStatus::InvalidArgument("skinny gemm: the workspace is null");
  }
  const int64_t row_tiles = CeilDiv(args.m, kTileM), column_tiles = CeilDiv(args.n, kTileN);
  status = device::Launch(SkinnyGemmKernel,
                          {.blocks = row_tiles * column_tiles * split_k.splits,
                           .threads = kBlockThreads,
                           .shared_bytes = kSharedFloats * int{sizeof(float)},
                           .dependent_launch = true},
                          stream, args, Divisor(column_tiles), Divisor(row_tiles), split_k);
  if (!status.ok() || split_k.splits == 1) return status;
  return LaunchThreads(SplitKReduceKernel, args.m * args.n, stream, args, split_k.splits);
}

}  // namespace kernelgate::kernels::layers
