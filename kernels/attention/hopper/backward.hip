// This is Hopper's persistent, warp-specialised kernel for the gradient tiles. In each block, a
// producer warp takes the next tile and loads it with TMA, and the warpgroups of
// backward_consumer.h compute.

#include "kernelgate/kernels/attention/hopper/launch.h"

#if defined(KERNELGATE_CUDA)

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/attention/hopper/backward_consumer.h"
#include "kernelgate/kernels/layers/common.h"

namespace kernelgate::kernels::attention::hopper {
namespace {

struct BackwardParams {
  BackwardPlan plan;
  BackwardSchedule schedule;
  // These describe q and dy, and then k and v, in tiles of Config::kColumns tokens.
  CUtensorMap maps[2][kOperands];
};

// Starts to load both operands into the pipeline's stage. One thread calls it.
template <class Config, int kTokens, class Side>
KERNELGATE_DEVICE void LoadOperands(const CUtensorMap (&maps)[kOperands], int token, int head,
                                    int sequence, const Pipeline<Side>& pipeline) {
  const uint32_t mbarrier = pipeline.ProducerAcquire(Side::kStageBytes);
#pragma unroll
  for (int i = 0; i < kOperands; ++i) {
#pragma unroll
    for (int row = 0; row < kTokens; row += Config::kColumns) {
      LoadSlabs<kTokens, Side::kOperandBytes>(
          maps[i], token + row, head, sequence,
          pipeline.data() + i * Side::kOperandBytes + row * kSwizzledRowBytes, mbarrier);
    }
  }
}

template <class Config>
KERNELGATE_DEVICE void ProduceTile(const BackwardParams& params, const GradientTile& tile,
                                   BackwardPipelines<Config>& pipelines) {
  constexpr int kLaneColumns = Config::kColumns / kWarpSize;
  if (Lane() == 0) {
    pipelines.rows.WaitUntilEmpty();
    pipelines.tile() = tile;
    LoadOperands<Config, Config::kRows>(params.maps[tile.of_keys], tile.first_row, tile.row_head,
                                        tile.sequence, pipelines.rows);
  }
  __syncwarp();
  pipelines.rows.Advance();
  Config::ForEachStep(tile.Columns(), tile.column_heads, [&](int first, int head) {
    QueryStatistics statistics[kLaneColumns];
    const uint32_t start =
        QueryNumber(params.plan.args.forward, tile.sequence, tile.column_tokens.begin, head);
#pragma unroll
    for (int i = 0; i < kLaneColumns; ++i) {
      const int column = first + i * kWarpSize + Lane();
      if (tile.of_keys && column >= 0) statistics[i] = params.plan.statistics[start + column];
    }
    pipelines.columns.WaitUntilEmpty();
    if (device::ElectOne()) {
      LoadOperands<Config, Config::kColumns>(params.maps[!tile.of_keys], first, head,
                                             SequenceCoordinate(tile.sequence, tile.column_tokens),
                                             pipelines.columns);
    }
#pragma unroll
    for (int i = 0; i < kLaneColumns && tile.of_keys; ++i) {
      const int column = i * kWarpSize + Lane();
      reinterpret_cast<float*>(pipelines.statistics().log2_sums)[column] = statistics[i].log2_sum;
      reinterpret_cast<float*>(pipelines.statistics().deltas)[column] = statistics[i].delta;
    }
    pipelines.columns.ProducerCommit(0);
    pipelines.columns.Advance();
  });
}

// The tiles differ too much in cost for a fixed schedule. A tile's results do not depend on which
// block takes it.
template <class Config>
KERNELGATE_DEVICE void Produce(const BackwardParams& params, BackwardPipelines<Config>& pipelines) {
  const auto count = static_cast<uint32_t>(params.schedule.count());
#pragma unroll 1
  for (uint32_t index = blockIdx.x; index < count; index = __shfl_sync(~0u, index, 0)) {
    const GradientTile tile = params.schedule.At(params.plan.args.forward, index);
    if (tile.rows > 0) ProduceTile(params, tile, pipelines);
    if (Lane() == 0) index = gridDim.x + atomicAdd(params.plan.taken_tiles, 1);
  }
  if (Lane() != 0) return;
  pipelines.rows.WaitUntilEmpty();
  pipelines.tile().rows = 0;
  pipelines.rows.ProducerCommit(0);
}

template <class T, class Config>
__global__ void __launch_bounds__(Config::kThreads, 1)
    WgmmaBackwardKernel([[maybe_unused]] const __grid_constant__ BackwardParams params) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  extern __shared__ __align__(1024) char shared_memory[];
  // The shuffle tells the compiler that the value is uniform across the warp.
  const int warp = __shfl_sync(~0u, threadIdx.x / kWarpSize, 0);
  const int producer = warp - Config::kConsumerWarps;
  BackwardPipelines<Config> pipelines(shared_memory);
  if (producer >= 0 && device::ElectOne()) {
    device::PrefetchTensorMap(&params.maps[producer / kOperands][producer % kOperands]);
    if (producer == 0) pipelines.rows.Init();
    if (producer == 1) pipelines.columns.Init();
  }
  __syncthreads();
  layers::BeginDependentLaunch();

  if (producer >= 0) {
    device::WarpgroupRegDealloc<Config::kProducerRegisters>();
    if (producer == 0) Produce(params, pipelines);
  } else {
    device::WarpgroupRegAlloc<Config::kConsumerRegisters>();
    BackwardConsumer<T, Config, /*kOfKeys=*/true>::Run(params.plan, pipelines, warp);
    BackwardConsumer<T, Config, /*kOfKeys=*/false>::Run(params.plan, pipelines, warp);
  }
#else
  __trap();
#endif
}

template <const BackwardOptions& kOptions>
std::optional<LaunchStatus> LaunchTile(const BackwardPlan& plan, Stream stream) {
  using Config = BackwardConfig<kOptions>;
  const ForwardArgs& args = plan.args.forward;
  BackwardParams params = {plan, BackwardSchedule(plan, Config::kRows), {}};
  const HeadTensor<const void> tensors[2][kOperands] = {{args.q, plan.args.dy}, {args.k, args.v}};
  for (const bool keys : {false, true}) {
    for (int i = 0; i < kOperands; ++i) {
      if (!Encode(params.maps[keys][i], args, tensors[keys][i], keys ? args.keys : args.queries,
                  keys ? args.heads.key_count : args.heads.count, Config::kColumns)) {
        return std::nullopt;
      }
    }
  }
  const device::Grid grid = {
      .blocks = std::min<int64_t>(params.schedule.count(), CurrentLaunchTarget().compute_units),
      .threads = Config::kThreads,
      .shared_bytes = Config::kSharedBytes,
      .dependent_launch = true};
  return device::Launch(args.heads.type == kF16 ? WgmmaBackwardKernel<device::Half, Config>
                                                : WgmmaBackwardKernel<device::BFloat16, Config>,
                        grid, stream, params);
}

}  // namespace

std::optional<LaunchStatus> Launch(const BackwardPlan& plan, Stream stream) {
  if (!UsesWgmma(plan.args.forward)) return std::nullopt;
  return plan.args.forward.heads.size <= 64 ? LaunchTile<kBackward64>(plan, stream)
                                            : LaunchTile<kBackward128>(plan, stream);
}

}  // namespace kernelgate::kernels::attention::hopper

#else

namespace kernelgate::kernels::attention::hopper {

std::optional<LaunchStatus> Launch(const BackwardPlan&, Stream) { return std::nullopt; }

}  // namespace kernelgate::kernels::attention::hopper

#endif
