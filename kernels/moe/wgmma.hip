// This kernel runs the experts' GEMMs on Hopper, with the pipeline, mainloop and stores of
// ../gemm/hopper. It is persistent and warp-specialised like that kernel, but its producers follow
// the routing, and its consumers apply the gate.

#include "kernelgate/kernels/moe/params.h"

#if defined(KERNELGATE_CUDA)

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/gemm/hopper/epilogue.h"
#include "kernelgate/kernels/gemm/hopper/mainloop.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::moe {

namespace hopper = gemm::hopper;
using device::kSwizzledRowBytes;
using device::kWarpgroupThreads;

static_assert(kRowAlignment == hopper::kWarpRows);

template <int kRows, int kColumns, bool kIsGated>
struct ExpertConfig : hopper::TileConfig<kRows, kColumns> {
  static constexpr bool kGated = kIsGated;
  static constexpr int kTileK = kSwizzledRowBytes / sizeof(uint16_t);
  // One thread loads B. Another loads A, unless a whole warpgroup gathers it.
  static constexpr int kProducers = 1 + (kGated ? kWarpgroupThreads : 1);
};

struct WgmmaParams {
  ExpertGemm product;
  // The shared epilogue reads only the type of C from this.
  gemm::Problem problem;
  hopper::TensorMaps maps;
};

template <class Visit>
KERNELGATE_DEVICE void ForEachTile(const ExpertGemm& product, Visit visit) {
  ExpertTile tile;
#pragma unroll 1
  for (uint32_t index = blockIdx.x; product.FindTile(index, tile); index += gridDim.x) visit(tile);
}

// A gated tile has columns of the gate matrix, and then the same columns of the up matrix.
template <class Config>
KERNELGATE_DEVICE void LoadWeights(const WgmmaParams& args, const ExpertTile& tile, int k,
                                   const hopper::Pipeline<Config>& pipeline) {
  constexpr int kMatrices = Config::kGated ? 2 : 1;
  constexpr int kBytes = Config::kN * kSwizzledRowBytes;
  const uint32_t mbarrier = pipeline.ProducerAcquire(kBytes);
#pragma unroll
  for (int i = 0; i < kMatrices; ++i) {
    device::TmaLoad(&args.maps.b, k, tile.column, kMatrices * tile.expert + i,
                    {pipeline.data() + Config::kABytes + i * kBytes / kMatrices, mbarrier});
  }
}

// TMA cannot gather rows, so the warpgroup copies the tokens with cp.async, in TMA's swizzle.
template <class Config>
KERNELGATE_DEVICE void ProduceGated(const WgmmaParams& args, char* shared, int warp,
                                    hopper::Pipeline<Config>& pipeline) {
  constexpr int kWidth = device::kVectorWidth<uint16_t>;
  constexpr int kRowsPerPass = kWarpgroupThreads / (Config::kTileK / kWidth);
  constexpr int kPasses = Config::kM / kRowsPerPass;
  const ExpertGemm& product = args.product;
  const int thread = threadIdx.x % kWarpgroupThreads;
  const int row = thread / (Config::kTileK / kWidth), vector = thread % (Config::kTileK / kWidth);
  ForEachTile(product, [&](const ExpertTile& tile) {
    int tokens[kPasses];
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      const int sorted = tile.row + row + pass * kRowsPerPass;
      tokens[pass] = sorted < tile.end_row ? product.routing.token_of_row[sorted] : -1;
    }
#pragma unroll 1
    for (int k = 0; k < product.k; k += Config::kTileK, pipeline.Advance()) {
      pipeline.WaitUntilEmpty();
      if (warp == Config::kConsumerWarps && device::ElectOne())
        LoadWeights(args, tile, k, pipeline);
      __syncwarp();
      const int column = k + vector * kWidth;
      const uint16_t* from = static_cast<const uint16_t*>(product.a) + column;
      char* to =
          shared + pipeline.stage() * Config::kStageBytes + device::SwizzledOffset(row, vector);
#pragma unroll
      for (int pass = 0; pass < kPasses; ++pass) {
        device::CopyAsync(to + pass * kRowsPerPass * kSwizzledRowBytes,
                          from + int64_t{tokens[pass]} * product.k,
                          tokens[pass] >= 0 && column < product.k);
      }
      pipeline.ProducerCommitCopies();
    }
  });
  device::CopyAsyncCommit();
  device::CopyAsyncWait<0>();
}

// Only A comes from the gated GEMM, so the weights are on their way before that has ended.
template <class Config>
KERNELGATE_DEVICE void ProduceDown(const WgmmaParams& args, gemm::Side side,
                                   hopper::Pipeline<Config>& pipeline) {
  if (side == gemm::Side::kA) device::GridDependencySync();
  ForEachTile(args.product, [&](const ExpertTile& tile) {
#pragma unroll 1
    for (int k = 0; k < args.product.k; k += Config::kTileK, pipeline.Advance()) {
      if (side == gemm::Side::kA) {
        device::TmaLoad(&args.maps.a, k, tile.row, 0,
                        {pipeline.data(), pipeline.ProducerAcquire(Config::kABytes)});
      } else {
        LoadWeights(args, tile, k, pipeline);
      }
    }
  });
}

template <class Config>
KERNELGATE_DEVICE void Consume(const WgmmaParams& args, char* shared, int warp,
                               hopper::Pipeline<Config>& pipeline) {
  using Epilogue = hopper::Epilogue<Config>;
  using device::WgmmaTypes;
  constexpr int kSubtiles = Config::kSubtiles / (Config::kGated ? 2 : 1);
  const int k_tiles = (args.product.k + Config::kTileK - 1) / Config::kTileK;
  hopper::Mainloop<Config> mainloop(pipeline, warp);
  Epilogue epilogue(args.problem, shared, warp);
  typename Config::Accumulators sums = {};
  ForEachTile(args.product, [&](const ExpertTile& tile) {
    const int rows = __shfl_sync(~0u, tile.end_row - tile.row, 0);
    if (warp / 4 * device::kWgmmaRows >= rows) {
      // This warpgroup has no rows, so it leaves the tensor cores to the other.
#pragma unroll 1
      for (int i = 0; i < k_tiles; ++i, pipeline.Advance()) {
        pipeline.ConsumerWait();
        __syncwarp();
        pipeline.ConsumerRelease(pipeline.stage());
      }
      return;
    }
    args.product.type == kF16
        ? mainloop.template RunPipelined<WgmmaTypes::kF16, false, false>(k_tiles, sums)
        : mainloop.template RunPipelined<WgmmaTypes::kBF16, false, false>(k_tiles, sums);
    if (warp * hopper::kWarpRows >= rows) return;
    epilogue.ReadLaneId();
#pragma unroll
    for (int subtile = 0; subtile < kSubtiles; ++subtile) {
      typename Epilogue::Subtile values;
      Epilogue::CopySubtile(sums, subtile, values);
      if constexpr (Config::kGated) {
        typename Epilogue::Subtile up;
        Epilogue::CopySubtile(sums, kSubtiles + subtile, up);
        gemm::Activate(GemmActivation::kSilu, values);
        gemm::Combine({.combine = GemmCombine::kMultiply}, up, values);
      }
      epilogue.Store(values, args.problem, args.maps, {{0, tile.row, tile.column}, 0, 0, 0},
                     subtile);
    }
  });
  device::TmaStoreWait<0>();
}

template <class Config>
__global__ void __launch_bounds__(Config::kThreads, 1)
    WgmmaExpertKernel([[maybe_unused]] const __grid_constant__ WgmmaParams args) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  extern __shared__ __align__(1024) char shared_memory[];
  // The shuffle tells the compiler that the value is uniform across the warp.
  const int warp = __shfl_sync(~0u, threadIdx.x / hopper::kWarpSize, 0);
  hopper::Pipeline<Config> pipeline(device::SharedAddress(shared_memory), 1);
  if (warp == 0 && device::ElectOne()) pipeline.Init();
  if (warp == 1) device::PrefetchTensorMap(&args.maps.b);
  if (warp == 2) device::PrefetchTensorMap(&args.maps.c);
  if (warp == 3 && !Config::kGated) device::PrefetchTensorMap(&args.maps.a);
  __syncthreads();
  // The gated GEMM lets the other start only once the routing is complete.
  if constexpr (Config::kGated) device::GridDependencySync();
  device::LaunchDependentGrids();

  constexpr bool kReallocatesRegisters = Config::kThreads > 2 * kWarpgroupThreads;
  if (warp >= Config::kConsumerWarps) {
    if constexpr (kReallocatesRegisters) device::WarpgroupRegDealloc<56>();
    if constexpr (Config::kGated) {
      ProduceGated(args, shared_memory, warp, pipeline);
    } else if (warp < Config::kConsumerWarps + Config::kProducers && device::ElectOne()) {
      ProduceDown(args, warp == Config::kConsumerWarps ? gemm::Side::kA : gemm::Side::kB, pipeline);
    }
  } else {
    if constexpr (kReallocatesRegisters) device::WarpgroupRegAlloc<224>();
    Consume(args, shared_memory, warp, pipeline);
  }
#else
  __trap();
#endif
}

namespace {

template <int kM, int kN, bool kGated>
LaunchStatus LaunchWgmmaTile(const WgmmaParams& args, Stream stream) {
  using Config = ExpertConfig<kM, kN, kGated>;
  const device::Grid grid = {
      .blocks = std::min<int64_t>(args.product.max_tiles(), CurrentLaunchTarget().compute_units),
      .threads = Config::kThreads,
      .shared_bytes = Config::kSharedBytes,
      .dependent_launch = true};
  return device::Launch(WgmmaExpertKernel<Config>, grid, stream, args);
}

template <bool kGated>
LaunchStatus LaunchWgmmaOf(const WgmmaParams& args, Stream stream) {
  return args.product.routing.tile_m == 128 ? LaunchWgmmaTile<128, 256, kGated>(args, stream)
                                            : LaunchWgmmaTile<64, 128, kGated>(args, stream);
}

}  // namespace

LaunchStatus LaunchWgmma(const ExpertGemm& product, Stream stream) {
  WgmmaParams args = {product, {}, {}};
  const DType type = args.problem.c.type = product.type;
  const int64_t rows = product.rows, n = product.n, k = product.k;
  const hopper::Axis matrices = {product.experts * (product.gated ? 2 : 1), n * k};
  const bool encoded =
      (product.gated || hopper::EncodeTiled(args.maps.a, type, product.a, k, {{rows, k}, {1, 0}},
                                            product.routing.tile_m)) &&
      hopper::EncodeTiled(args.maps.b, type, product.b, k, {{n, k}, matrices},
                          product.tile_width()) &&
      hopper::EncodeTiled(args.maps.c, type, product.c, n, {{rows, n}, {1, 0}}, hopper::kWarpRows);
  if (!encoded) return {LaunchStatus::kRuntimeError, "fused_moe: the driver refused a tensor map"};
  return product.gated ? LaunchWgmmaOf<true>(args, stream) : LaunchWgmmaOf<false>(args, stream);
}

}  // namespace kernelgate::kernels::moe

#else

namespace kernelgate::kernels::moe {

LaunchStatus LaunchWgmma(const ExpertGemm&, Stream) {
  return LaunchStatus::Unsupported("fused_moe: this back end has no wgmma");
}

}  // namespace kernelgate::kernels::moe

#endif
