// This is Hopper's persistent, warp-specialised attention kernel. In each block, three producer
// threads load Q, K and V with TMA, and the warpgroups of consumer.h compute.

#include "kernelgate/kernels/attention/hopper/launch.h"

#if defined(KERNELGATE_CUDA)

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/attention/hopper/consumer.h"
#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/runtime/kernel/hopper/tma.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::attention::hopper {
namespace {

struct WgmmaParams {
  ForwardArgs args;
  Schedule schedule;
  // These describe Q, K and V, by channel, token, head and sequence.
  CUtensorMap maps[3];
};

bool EncodeMaps(WgmmaParams& params, int tile_queries, int tile_keys) {
  const ForwardArgs& args = params.args;
  return Encode(params.maps[0], args, args.q, args.queries, args.heads.count, tile_queries) &&
         Encode(params.maps[1], args, args.k, args.keys, args.heads.key_count, tile_keys) &&
         Encode(params.maps[2], args, args.v, args.keys, args.heads.key_count, tile_keys);
}

template <class Operand>
KERNELGATE_DEVICE void LoadTile(const CUtensorMap& map, int token, int head, int sequence,
                                Pipeline<Operand>& pipeline) {
  const uint32_t mbarrier = pipeline.ProducerAcquire(Operand::kStageBytes);
  LoadSlabs<Operand::kRows, Operand::kStageBytes>(map, token, head, sequence, pipeline.data(),
                                                  mbarrier);
  pipeline.Advance();
}

// The blocks take the tiles in the order that Schedule expects.
template <class Visit>
KERNELGATE_DEVICE void ForEachWorkTile(const WgmmaParams& params, Visit visit) {
  const auto count = static_cast<uint32_t>(params.schedule.count());
#pragma unroll 1
  for (uint32_t round = 0;; ++round) {
    const uint32_t index =
        round * gridDim.x + (round % 2 == 0 ? blockIdx.x : gridDim.x - 1 - blockIdx.x);
    if (index >= count) return;
    const WorkTile work = params.schedule.At(params.args, index);
    if (work.rows > 0) visit(work);
  }
}

// The consumers get each work tile together with its queries, and then one with no rows.
template <class Config>
KERNELGATE_DEVICE void ProduceQueries(const WgmmaParams& params, Pipelines<Config>& pipelines) {
  ForEachWorkTile(params, [&](const WorkTile& work) {
    pipelines.q.WaitUntilEmpty();
    pipelines.work[pipelines.q.stage()] = work;
    LoadTile(params.maps[0], work.query_tokens.begin + work.first_query, work.head, work.sequence,
             pipelines.q);
  });
  pipelines.q.WaitUntilEmpty();
  pipelines.work[pipelines.q.stage()].rows = 0;
  pipelines.q.ProducerCommit(0);
}

template <class Config, class Operand>
KERNELGATE_DEVICE void ProduceKeyTiles(const WgmmaParams& params, const CUtensorMap& map,
                                       Pipeline<Operand>& pipeline) {
  ForEachWorkTile(params, [&](const WorkTile& work) {
    const Interval keys = work.Keys();
    const int sequence = SequenceCoordinate(work.sequence, work.key_tokens);
#pragma unroll 1
    for (int key = Config::LastKeyTile(keys); key >= Config::FirstKeyTile(keys);
         key -= Config::kKeys)
      LoadTile(map, key, work.key_head, sequence, pipeline);
  });
}

template <class T, class Config>
__global__ void __launch_bounds__(Config::kThreads, 1)
    WgmmaKernel([[maybe_unused]] const __grid_constant__ WgmmaParams params) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  extern __shared__ __align__(1024) char shared_memory[];
  // The shuffle tells the compiler that the value is uniform across the warp.
  const int warp = __shfl_sync(~0u, threadIdx.x / kWarpSize, 0);
  const int producer = warp - Config::kConsumerWarps;
  Pipelines<Config> pipelines(shared_memory);
  if (producer >= 0 && producer < 3 && device::ElectOne()) {
    device::PrefetchTensorMap(params.maps + producer);
    if (producer == 0) pipelines.q.Init();
    if (producer == 1) pipelines.k.Init();
    if (producer == 2) pipelines.v.Init();
  }
  __syncthreads();
  layers::BeginDependentLaunch();

  if (producer >= 0) {
    device::WarpgroupRegDealloc<Config::kProducerRegisters>();
    if (!device::ElectOne()) return;
    if (producer == 0) ProduceQueries(params, pipelines);
    if (producer == 1) ProduceKeyTiles<Config>(params, params.maps[1], pipelines.k);
    if (producer == 2) ProduceKeyTiles<Config>(params, params.maps[2], pipelines.v);
  } else {
    device::WarpgroupRegAlloc<Config::kConsumerRegisters>();
    Consumer<T, Config>::Run(params.args, pipelines, warp);
  }
#else
  __trap();
#endif
}

template <const TileOptions& kOptions>
std::optional<LaunchStatus> LaunchTile(const ForwardArgs& args, Stream stream) {
  using Config = TileConfig<kOptions>;
  WgmmaParams params = {args, Schedule(args, Config::kQueries), {}};
  if (!EncodeMaps(params, Config::kQueries, Config::kKeys)) return std::nullopt;
  const device::Grid grid = {
      .blocks = std::min<int64_t>(params.schedule.count(), CurrentLaunchTarget().compute_units),
      .threads = Config::kThreads,
      .shared_bytes = Config::kSharedBytes,
      .dependent_launch = true};
  return device::Launch(args.heads.type == kF16 ? WgmmaKernel<device::Half, Config>
                                                : WgmmaKernel<device::BFloat16, Config>,
                        grid, stream, params);
}

// Returns whether the queries see enough keys, and each compute unit has enough scores, to make up
// for coarser tiles.
bool IsLarge(const ForwardArgs& args) {
  constexpr double kMinKeys = 768, kMinScores = 1 << 19;
  const auto sequences = static_cast<double>(args.sequences);
  double keys = static_cast<double>(args.keys) / (args.causal ? 2 : 1);
  double queries = static_cast<double>(args.queries * args.heads.count);
  if (args.query_offsets != nullptr) {
    keys /= sequences;
  } else {
    queries *= sequences;
  }
  if (args.window > 0) keys = std::min(keys, static_cast<double>(args.window));
  return keys >= kMinKeys && queries * keys >= kMinScores * CurrentLaunchTarget().compute_units;
}

}  // namespace

std::optional<LaunchStatus> Launch(const ForwardArgs& args, Stream stream) {
  if (!UsesWgmma(args)) return std::nullopt;
  if (args.heads.size <= 64) {
    return IsLarge(args) ? LaunchTile<kLargeHead64>(args, stream)
                         : LaunchTile<kHead64>(args, stream);
  }
  if (args.heads.size <= 128) return LaunchTile<kHead128>(args, stream);
  return LaunchTile<kHead256>(args, stream);
}

}  // namespace kernelgate::kernels::attention::hopper

#else

namespace kernelgate::kernels::attention::hopper {

std::optional<LaunchStatus> Launch(const ForwardArgs&, Stream) { return std::nullopt; }

}  // namespace kernelgate::kernels::attention::hopper

#endif
