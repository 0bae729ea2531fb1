// These kernels choose each token's experts, and sort the choices by expert with a counting sort.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/kernels/moe/params.h"
#include "kernelgate/runtime/kernel/fast_math.h"

namespace kernelgate::kernels::moe {
namespace {

constexpr int kTokenLanes = device::kMinWaveSize;
// The sort has a thread for each expert.
constexpr int kSortThreads = kMaxExperts;

struct RoutingParams {
  Routing routing;
  const float* logits;
  int tokens;
  int experts;
  device::Divisor top_k;
};

// Keys are in the order in which experts are chosen, the largest first. No two are equal.
KERNELGATE_DEVICE uint64_t KeyOf(float logit, int expert) {
  const auto bits = device::BitCast<uint32_t>(logit == 0 ? 0.0f : logit);
  const uint32_t ordered = std::isnan(logit) ? ~0u : logit < 0 ? ~bits : bits | 1u << 31;
  return uint64_t{ordered} << 32 | static_cast<uint32_t>(kMaxExperts - expert);
}

// The lanes of a token find the largest key below the last one, top_k times. `thread` counts the
// threads of all tokens.
KERNELGATE_DEVICE void ChooseExperts(const RoutingParams& params, int thread) {
  if (thread / device::kMaxWaveSize * (device::kMaxWaveSize / kTokenLanes) >= params.tokens) return;
  const int token = thread / kTokenLanes, lane = thread % kTokenLanes;
  // A wave's spare lanes repeat the last token, because they must take part in the shuffles.
  const float* logits = params.logits + int64_t{min(token, params.tokens - 1)} * params.experts;
  uint64_t last = UINT64_MAX;
  float largest = 0;
  for (uint32_t choice = 0; choice < params.top_k.value(); ++choice) {
    uint64_t best = 0;
#pragma unroll 4
    for (int expert = lane; expert < params.experts; expert += kTokenLanes) {
      const uint64_t key = KeyOf(logits[expert], expert);
      if (key < last && key > best) best = key;
    }
#pragma unroll
    for (int mask = 1; mask < kTokenLanes; mask *= 2) {
      const uint64_t other = device::ShuffleXor(best, mask);
      if (other > best) best = other;
    }
    last = best;
    if (lane != 0 || token >= params.tokens) continue;
    const int expert = kMaxExperts - static_cast<int>(best & UINT32_MAX);
    if (choice == 0) largest = logits[expert];
    const uint32_t at = token * params.top_k.value() + choice;
    params.routing.choices[at] = expert;
    params.routing.weights[at] =
        device::FastExp2((logits[expert] - largest) * static_cast<float>(M_LOG2E));
  }
}

__global__ void __launch_bounds__(layers::kThreads) TopKKernel(const RoutingParams params) {
  layers::BeginDependentLaunch();
  ChooseExperts(params, static_cast<int>(layers::GlobalThreadIndex()));
}

KERNELGATE_DEVICE void CountChoices(const int* choices, int begin, int end, int* counts) {
  // One load at a time would leave the block waiting for the L2 cache.
  constexpr int kLoads = 8;
  for (int first = begin + threadIdx.x; first < end; first += kLoads * kSortThreads) {
    int experts[kLoads];
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      experts[i] = first + i * kSortThreads < end ? choices[first + i * kSortThreads] : -1;
#pragma unroll
    for (const int expert : experts) {
      if (expert >= 0) atomicAdd(&counts[expert], 1);
    }
  }
}

struct alignas(8) Extent {
  int rows;
  int tile_rows;
};

// Leaves in ends[e] the sum of `own` over the threads up to e.
KERNELGATE_DEVICE void InclusiveScan(Extent own, int experts, Extent* ends) {
  const int expert = threadIdx.x;
  for (int distance = 1;; distance *= 2) {
    if (expert < experts) ends[expert] = own;
    __syncthreads();
    if (distance >= experts) return;
    if (expert < experts && expert >= distance) {
      const Extent before = ends[expert - distance];
      own = {own.rows + before.rows, own.tile_rows + before.tile_rows};
    }
    __syncthreads();
  }
}

// Writes the group of each of an expert's rows of tiles.
KERNELGATE_DEVICE void WriteGroups(const Routing& routing, int expert, Extent start, int count) {
  const int group_height = kGroupRows / routing.tile_m;
  for (int i = 0; i * routing.tile_m < count; ++i) {
    const int first = i & -group_height, begin = first * routing.tile_m;
    routing.groups[start.tile_rows + i] = {expert, start.tile_rows + first, start.rows + begin,
                                           start.rows + min(begin + kGroupRows, count)};
  }
}

// Each block gives rows to a slice of the choices. It counts all the others too, so that no block
// waits for another. The atomics order an expert's rows by chance, but no result depends on its
// row.
__global__ void __launch_bounds__(kSortThreads)
    SortKernel(const RoutingParams params, int slice, bool chooses_experts) {
  __shared__ int counts[kMaxExperts];
  __shared__ Extent ends[kMaxExperts];
  const Routing& routing = params.routing;
  const int thread = threadIdx.x;
  const int total = params.tokens * static_cast<int>(params.top_k.value());
  const int begin = blockIdx.x * slice, end = min(begin + slice, total);
  if (thread < params.experts) counts[thread] = 0;
  layers::BeginDependentLaunch();
  if (chooses_experts) ChooseExperts(params, thread);
  __syncthreads();

  CountChoices(routing.choices, 0, begin, counts);
  __syncthreads();
  for (int i = begin + thread; i < end; i += kSortThreads)
    routing.rows[i] = atomicAdd(&counts[routing.choices[i]], 1);
  __syncthreads();
  CountChoices(routing.choices, end, total, counts);
  __syncthreads();

  const int count = thread < params.experts ? counts[thread] : 0;
  InclusiveScan({(count + kRowAlignment - 1) / kRowAlignment * kRowAlignment,
                 (count + routing.tile_m - 1) / routing.tile_m},
                params.experts, ends);
  const auto start_of = [&](int expert) { return expert == 0 ? Extent{} : ends[expert - 1]; };
  for (int i = begin + thread; i < end; i += kSortThreads) {
    const int row = start_of(routing.choices[i]).rows + routing.rows[i];
    routing.rows[i] = row;
    routing.token_of_row[row] = static_cast<int>(params.top_k.Quotient(i));
  }

  if (blockIdx.x != 0) return;
  if (count > 0) WriteGroups(routing, thread, start_of(thread), count);
  for (int i = start_of(params.experts).tile_rows + thread; i < routing.tile_rows;
       i += kSortThreads)
    routing.groups[i] = {};
}

}  // namespace

LaunchStatus LaunchRouting(const MoeArgs& args, const Routing& routing, Stream stream) {
  const RoutingParams params = {routing, args.logits, static_cast<int>(args.tokens),
                                static_cast<int>(args.experts), device::Divisor(args.top_k)};
  constexpr int kMaxSortBlocks = 64;
  const int64_t choices = args.tokens * args.top_k;
  const auto slice =
      static_cast<int>(CeilDiv(choices, kMaxSortBlocks * kSortThreads) * kSortThreads);
  const int64_t blocks = CeilDiv(choices, slice);
  // The sort's one block routes a few tokens sooner than another kernel would start.
  constexpr int kFewTokens = 16;
  const bool one_launch = blocks == 1 && args.tokens <= kFewTokens;
  if (!one_launch) {
    const LaunchStatus status =
        layers::LaunchThreads(TopKKernel, args.tokens * kTokenLanes, stream, params);
    if (!status.ok()) return status;
  }
  return device::Launch(SortKernel,
                        {.blocks = blocks, .threads = kSortThreads, .dependent_launch = true},
                        stream, params, slice, one_launch);
}

}  // namespace kernelgate::kernels::moe
