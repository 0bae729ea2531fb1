// This is Hopper's persistent, warp-specialised GEMM kernel. In each block, two producer threads
// issue TMA loads into a pipeline, and one or two consumer warpgroups multiply with wgmma and run
// the epilogue. Types, layouts and epilogues are chosen at run time, so the kernel is instantiated
// only for each tile size and for grouped GEMMs. README.md in this folder gives an overview.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_KERNEL_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_KERNEL_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/hopper/epilogue.h"
#include "kernelgate/kernels/gemm/hopper/mainloop.h"
#include "kernelgate/kernels/gemm/hopper/producer.h"
#include "kernelgate/kernels/gemm/hopper/register_producer.h"
#include "kernelgate/runtime/kernel/cache_hints.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm::hopper {

struct WgmmaParams {
  Multicast multicast;
  // This is true if CanUseRegisterEpilogue() holds for every group.
  bool register_epilogue;
  // Bit i is set if TMA loads the operand of epilogue op i through the pipeline.
  int tma_operands;
  // A grouped GEMM has the tensor maps of its groups in device memory.
  const TensorMaps* maps;
  KernelParams params;
  // Any other GEMM has them here, as a kernel parameter.
  TensorMaps first_maps;
};

// Calls visit(problem, maps, work, slot_offset) for each of this block's work tiles. Producers and
// consumers each run this loop, and so meet the same tiles in the same order. The scheduler's tile
// is that of a cluster, and `slot_offset` is where this block's half of it starts in a split-K
// slot.
template <class Config, bool kGrouped, class Visit>
KERNELGATE_DEVICE void ForEachWorkTile(const WgmmaParams& args, Visit visit) {
  const KernelParams& params = args.params;
  const int clustered = args.multicast != Multicast::kNone;
  const int rank = blockIdx.x & clustered;
  TileScheduler scheduler(blockIdx.x >> clustered, gridDim.x >> clustered);
#pragma unroll 1
  for (Segment segment; scheduler.Next(params.schedule, segment);) {
    const int group = kGrouped ? params.GroupOf(segment.tile) : 0;
    const Problem& problem = kGrouped ? params.groups[group] : params.first;
    const TensorMaps& maps = kGrouped ? args.maps[group] : args.first_maps;
    WorkTile work = WorkTileOf(params.schedule, problem, segment);
    const int row_offset = args.multicast == Multicast::kB ? rank * Config::kM : 0;
    const int column_offset = args.multicast == Multicast::kA ? rank * Config::kN : 0;
    work.row += row_offset;
    work.column += column_offset;
    visit(problem, maps, work, row_offset * params.schedule.tile_n + column_offset);
  }
}

template <class Config, bool kGrouped>
KERNELGATE_DEVICE void RunProducer(const WgmmaParams& args, Side side, Pipeline<Config>& pipeline) {
  ForEachWorkTile<Config, kGrouped>(
      args, [&](const Problem& problem, const TensorMaps& maps, const WorkTile& work, int) {
        Produce(side, problem, maps, work, args.params.schedule.tile_k, args.multicast,
                work.slot == Segment::kFullTile ? args.tma_operands : 0, pipeline);
      });
  pipeline.ProducerTail();
}

// A short launch is mostly a chain of cache misses on its parameters and tensor maps, so the warps
// take those misses together at the start.
template <class Config, bool kGrouped>
KERNELGATE_DEVICE void PrefetchParams(const WgmmaParams& args, int warp) {
  constexpr int kAllWarps = Config::kThreads / kWarpSize;
  constexpr int kMaps = sizeof(TensorMaps) / sizeof(CUtensorMap);
  const KernelParams& params = args.params;
  if constexpr (kGrouped) {
    for (unsigned offset = threadIdx.x * 32; offset < params.group_count * sizeof(Problem);
         offset += Config::kThreads * 32) {
      device::Prefetch(reinterpret_cast<const char*>(params.groups) + offset);
    }
    for (int i = warp; !Config::kRegisterProducer && i < params.group_count * kMaps;
         i += kAllWarps) {
      if (i % kMaps < 3 || args.tma_operands != 0) device::AcquireTensorMap(&args.maps->a + i);
    }
  } else if (warp >= Config::kConsumerWarps + 1 &&
             (warp < Config::kConsumerWarps + 3 || args.register_epilogue)) {
    device::PrefetchTensorMap(&args.first_maps.a + (warp - Config::kConsumerWarps - 1));
  }
  // The warps touch each cache line of the parameters, so that later reads of them do not miss.
  constexpr int kLineWords = 16;
  constexpr int kWords = sizeof(KernelParams) / 4;
  int load_sink = 0;
#pragma unroll
  for (int word = 0; word < kWords; word += kAllWarps * kLineWords) {
    load_sink |= reinterpret_cast<const int*>(&params)[min(word + warp * kLineWords, kWords - 1)];
  }
  // This is never true, but the compiler cannot know that, so it keeps the loads.
  if (load_sink == args.tma_operands && load_sink < 0) __trap();
}

template <class Config, bool kGrouped>
KERNELGATE_DEVICE void RunConsumer(const WgmmaParams& args, char* shared, int warp,
                                   Pipeline<Config>& pipeline) {
  const KernelParams& params = args.params;
  Mainloop<Config> mainloop(pipeline, warp);
  Epilogue<Config> epilogue(params.first, shared, warp);
  typename Config::Accumulators accumulators = {};
  ForEachWorkTile<Config, kGrouped>(args, [&](const Problem& problem, const TensorMaps& maps,
                                              const WorkTile& work, int slot_offset) {
    const bool full_tile = kGrouped || work.slot == Segment::kFullTile;
    if (full_tile && !params.first.identity_epilogue)
      Epilogue<Config>::PrefetchOperands(problem, work, args.tma_operands);
    mainloop.template Run<kGrouped>(params.first, problem, work, accumulators);
    epilogue.ReadLaneId();
    if (!full_tile) {
      epilogue.StorePartialSums(accumulators, work,
                                PartialTile<uint32_t>(params, work.slot) + slot_offset,
                                params.schedule.tile_n);
    } else if (args.register_epilogue) {
      epilogue.RunInRegisters(accumulators, problem, maps, work, pipeline);
    } else if (!kGrouped && epilogue.CanRunStoreOnly(problem)) {
      epilogue.RunStoreOnly(accumulators, problem, work);
    } else {
      epilogue.RunGeneric(accumulators, problem, work);
    }
  });
  device::TmaStoreWait<0>();
}

template <class Config, bool kGrouped>
__global__ void __launch_bounds__(Config::kThreads, 1)
    WgmmaKernel([[maybe_unused]] const __grid_constant__ WgmmaParams args) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  extern __shared__ __align__(1024) char shared_memory[];
  // The shuffle tells the compiler that the value is uniform across the warp.
  const int warp = __shfl_sync(~0u, threadIdx.x / kWarpSize, 0);
  PrefetchParams<Config, kGrouped>(args, warp);
  const bool clustered = args.multicast != Multicast::kNone;
  Pipeline<Config> pipeline(device::SharedAddress(shared_memory), clustered ? 2 : 1);
  if (warp == 0 && device::ElectOne()) pipeline.Init();
  __syncthreads();
  if (clustered) {
    // Neither block may signal the other's mbarriers before they are initialised. Init() has fenced
    // them already, so a relaxed cluster barrier is enough.
    device::ClusterArriveRelaxed();
    device::ClusterWait();
  }
  // With programmatic dependent launch, the setup above overlaps the end of the previous kernel.
  device::GridDependencySync();
  device::LaunchDependentGrids();

  // Three warpgroups start with 168 registers for each thread, which is too few for the
  // accumulators. So setmaxnreg moves registers from the producer warpgroup to the consumers.
  constexpr bool kReallocatesRegisters =
      Config::kThreads > 2 * device::kWarpgroupThreads && !Config::kRegisterProducer;
  if (warp >= Config::kConsumerWarps) {
    if constexpr (kReallocatesRegisters) device::WarpgroupRegDealloc<24>();
    const Side side = warp < Config::kConsumerWarps + Config::kProducers / 2 ? Side::kA : Side::kB;
    if constexpr (Config::kRegisterProducer) {
      ForEachWorkTile<Config, kGrouped>(args, [&](const Problem& problem, const TensorMaps&,
                                                  const WorkTile& work, int) {
        MultipliesBF16(args.params.first)
            ? ProduceFromRegisters<device::BFloat16>(side, problem, work, shared_memory, pipeline)
            : ProduceFromRegisters<device::Half>(side, problem, work, shared_memory, pipeline);
      });
    } else if (warp < Config::kConsumerWarps + Config::kProducers && device::ElectOne()) {
      RunProducer<Config, kGrouped>(args, side, pipeline);
    }
  } else {
    if constexpr (kReallocatesRegisters) device::WarpgroupRegAlloc<240>();
    RunConsumer<Config, kGrouped>(args, shared_memory, warp, pipeline);
  }
#else
  __trap();
#endif
}

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_KERNEL_H_
