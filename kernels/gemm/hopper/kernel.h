// Hopper's GEMM kernel. Its blocks stay for the whole launch. In each, two threads have operands
// copied into a ring, while the other waves multiply them and run the epilogue. Types, layouts and
// epilogues are chosen at run time, so there is one kernel for each tile.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_KERNEL_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_KERNEL_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/hopper/drain.h"
#include "kernelgate/kernels/gemm/hopper/main_loop.h"
#include "kernelgate/kernels/gemm/hopper/producer.h"
#include "kernelgate/kernels/gemm/hopper/register_producer.h"
#include "kernelgate/runtime/kernel/cache_hints.h"
#include "kernelgate/runtime/kernel/cluster.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::gemm::hopper {

struct Arguments {
  Pairing pairing;
  // Whether SuitsFragmentEpilogue() holds of every group.
  bool boxed_epilogue;
  // If so, a bit for each stage whose operand comes through the ring.
  int boxed_operands;
  // Of each group, if there are several.
  const Maps* maps;
  Job job;
  Maps first_maps;
};

// Calls visit(problem, maps, work) for each of this block's pieces.
template <class Shape, bool kGrouped, class Visit>
KERNELGATE_DEVICE void ForEachWork(const Arguments& arguments, Visit visit) {
  const Job& job = arguments.job;
  const int paired = arguments.pairing != Pairing::kNone;
  const int rank = blockIdx.x & paired;
  PieceList pieces(blockIdx.x >> paired, gridDim.x >> paired);
#pragma unroll 1
  for (Piece piece; pieces.Next(job.schedule, piece);) {
    const int group = kGrouped ? job.GroupOf(piece.tile) : 0;
    const Problem& problem = kGrouped ? job.groups[group] : job.first;
    const Maps& maps = kGrouped ? arguments.maps[group] : arguments.first_maps;
    Work work = WorkOf(job.schedule, problem, piece);
    const int down = arguments.pairing == Pairing::kShareB ? rank * Shape::kM : 0;
    const int across = arguments.pairing == Pairing::kShareA ? rank * Shape::kN : 0;
    work.row += down;
    work.column += across;
    visit(problem, maps, work, down * job.schedule.tile_n + across);
  }
}

template <class Shape, bool kGrouped>
KERNELGATE_DEVICE void RunProducer(const Arguments& arguments, Side side, Ring<Shape>& ring) {
  ForEachWork<Shape, kGrouped>(
      arguments, [&](const Problem& problem, const Maps& maps, const Work& work, int) {
        Produce(side, problem, maps, work, arguments.job.schedule.depth, arguments.pairing,
                work.slot == Piece::kWhole ? arguments.boxed_operands : 0, ring);
      });
  ring.AwaitPartner();
}

// A short launch is mostly a chain of cache misses, so its waves take the first of them together.
template <class Shape, bool kGrouped>
KERNELGATE_DEVICE void TouchArguments(const Arguments& arguments, int wave) {
  constexpr int kAllWaves = Shape::kThreads / kLanes;
  constexpr int kMaps = sizeof(Maps) / sizeof(CUtensorMap);
  const Job& job = arguments.job;
  if constexpr (kGrouped) {
    for (unsigned offset = threadIdx.x * 32; offset < job.group_count * sizeof(Problem);
         offset += Shape::kThreads * 32) {
      device::Prefetch(reinterpret_cast<const char*>(job.groups) + offset);
    }
    for (int i = wave; !Shape::kThroughRegisters && i < job.group_count * kMaps; i += kAllWaves) {
      if (i % kMaps < 3 || arguments.boxed_operands != 0)
        device::AcquireMap(&arguments.maps->a + i);
    }
  } else if (wave >= Shape::kWaves + 1 && (wave < Shape::kWaves + 3 || arguments.boxed_epilogue)) {
    device::PrefetchMap(&arguments.first_maps.a + (wave - Shape::kWaves - 1));
  }
  constexpr int kLineWords = 16;
  constexpr int kWords = sizeof(Job) / 4;
  int seen = 0;
#pragma unroll
  for (int word = 0; word < kWords; word += kAllWaves * kLineWords) {
    seen |= reinterpret_cast<const int*>(&job)[min(word + wave * kLineWords, kWords - 1)];
  }
  // Never true, which the compiler cannot know.
  if (seen == arguments.boxed_operands && seen < 0) __trap();
}

template <class Shape, bool kGrouped>
KERNELGATE_DEVICE void RunConsumer(const Arguments& arguments, char* shared, int wave,
                                   Ring<Shape>& ring) {
  const Job& job = arguments.job;
  MainLoop<Shape> loop(ring, wave);
  Drain<Shape> drain(job.first, shared, wave);
  typename Shape::Results results = {};
  ForEachWork<Shape, kGrouped>(
      arguments, [&](const Problem& problem, const Maps& maps, const Work& work, int in_slot) {
        const bool whole = kGrouped || work.slot == Piece::kWhole;
        if (whole && !job.first.plain)
          Drain<Shape>::PrefetchOperands(problem, work, arguments.boxed_operands);
        loop.Run(job.first, problem, work, results);
        drain.FindLane();
        if (!whole) {
          drain.ToPartials(results, work, PartialTile<uint32_t>(job, work.slot) + in_slot,
                           job.schedule.tile_n);
        } else if (arguments.boxed_epilogue) {
          drain.InBoxes(results, problem, maps, work, ring);
        } else {
          drain.InRuns(results, problem, work);
        }
      });
  device::AwaitStores<0>();
}

template <class Shape, bool kGrouped>
__global__ void __launch_bounds__(Shape::kThreads, 1)
    Kernel([[maybe_unused]] const __grid_constant__ Arguments arguments) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  extern __shared__ __align__(1024) char ring_memory[];
  // Through a shuffle, so that the compiler knows it to be the same in all lanes.
  const int wave = __shfl_sync(~0u, threadIdx.x / kLanes, 0);
  TouchArguments<Shape, kGrouped>(arguments, wave);
  const bool paired = arguments.pairing != Pairing::kNone;
  Ring<Shape> ring(device::SharedAddress(ring_memory), paired ? 2 : 1);
  if (wave == 0 && device::IsChosenLane()) ring.Init();
  __syncthreads();
  if (paired) {
    // The barriers are published already, so this needs none of ClusterSync's slow fence.
    device::ClusterArriveRelaxed();
    device::ClusterWait();
  }
  device::GridDependencySync();
  device::LaunchDependentGrids();

  // Three groups start with 168 registers each, which is too few for the consumers.
  constexpr bool kTrades = Shape::kThreads > 2 * device::kWgmmaThreads && !Shape::kThroughRegisters;
  if (wave >= Shape::kWaves) {
    if constexpr (kTrades) device::LowerRegisters<24>();
    const Side side = wave < Shape::kWaves + Shape::kProducers / 2 ? Side::kA : Side::kB;
    if constexpr (Shape::kThroughRegisters) {
      ForEachWork<Shape, kGrouped>(
          arguments, [&](const Problem& problem, const Maps&, const Work& work, int) {
            MultipliesBF16(arguments.job.first)
                ? ProduceThroughRegisters<device::BFloat16>(side, problem, work, ring_memory, ring)
                : ProduceThroughRegisters<device::Half>(side, problem, work, ring_memory, ring);
          });
    } else if (wave < Shape::kWaves + Shape::kProducers && device::IsChosenLane()) {
      RunProducer<Shape, kGrouped>(arguments, side, ring);
    }
  } else {
    if constexpr (kTrades) device::RaiseRegisters<240>();
    RunConsumer<Shape, kGrouped>(arguments, ring_memory, wave, ring);
  }
#else
  __trap();
#endif
}

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_KERNEL_H_
