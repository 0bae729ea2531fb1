#include "kernelgate/kernels/gemm/launchers.h"

#if defined(KERNELGATE_CUDA)

#include <algorithm>
#include <cstring>

#include "kernelgate/kernels/gemm/hopper/kernel.h"

namespace kernelgate::kernels::gemm {
namespace {

// Code for plain sm_90 lacks wgmma, and the host can tell the two apart only by an attribute.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define KERNELGATE_PROBE_THREADS 64
#else
#define KERNELGATE_PROBE_THREADS 32
#endif
__global__ void __launch_bounds__(KERNELGATE_PROBE_THREADS) Probe() {}

template <int kM, int kN, bool kGrouped = false, bool kThroughRegisters = false>
LaunchStatus LaunchTile(const Plan& plan, const hopper::Arguments& arguments, Stream stream) {
  using Shape = hopper::Shape<kM, kN, kThroughRegisters>;
  const device::Grid grid = {.blocks = plan.blocks,
                             .threads = Shape::kThreads,
                             .shared_bytes = Shape::kSharedBytes,
                             .cluster_size = plan.pairing == Pairing::kNone ? 1 : 2,
                             .dependent_launch = plan.packed[0] || plan.packed[1]};
  return device::Launch(hopper::Kernel<Shape, kGrouped>, grid, stream, arguments);
}

}  // namespace

bool HasWgmma() {
  cudaFuncAttributes attributes;
  return CurrentLaunchTarget().architecture == 90 &&
         cudaFuncGetAttributes(&attributes, Probe) == cudaSuccess &&
         attributes.maxThreadsPerBlock == 64;
}

LaunchStatus DescribeForWgmma(const Plan& plan, std::span<const Problem> groups, void* maps) {
  for (size_t i = 0; i < groups.size(); ++i) {
    hopper::Maps own = {};
    if (const LaunchStatus status = hopper::Describe(plan, groups[i], own); !status.ok())
      return status;
    std::memcpy(static_cast<char*>(maps) + i * sizeof(own), &own, sizeof(own));
  }
  return LaunchStatus::Ok();
}

LaunchStatus LaunchWgmma(const Plan& plan, const Job& job, const void* maps, Stream stream) {
  const bool boxed =
      std::all_of(plan.groups.begin(), plan.groups.end(), [&](const Problem& problem) {
        return SuitsFragmentEpilogue(problem, !plan.through_registers);
      });
  hopper::Arguments arguments = {plan.pairing, boxed, 0, static_cast<const hopper::Maps*>(maps),
                                 job,          {}};
  for (int i = 0; boxed && i < kGemmStages; ++i) {
    if (HasBoxedOperand(job.first.stages[i])) arguments.boxed_operands |= 1 << i;
  }
  const TileSize tile = plan.tile;
  if (plan.through_registers) return LaunchTile<128, 128, true, true>(plan, arguments, stream);
  if (job.groups != nullptr) {
    return tile.n == 256 ? LaunchTile<128, 256, true>(plan, arguments, stream)
                         : LaunchTile<128, 128, true>(plan, arguments, stream);
  }
  if (const LaunchStatus status = hopper::Describe(plan, job.first, arguments.first_maps);
      !status.ok())
    return status;
  if (tile.m == 64) {
    return tile.n == 64 ? LaunchTile<64, 64>(plan, arguments, stream)
                        : LaunchTile<64, 128>(plan, arguments, stream);
  }
  if (tile.n == 64) return LaunchTile<128, 64>(plan, arguments, stream);
  if (tile.n == 128) return LaunchTile<128, 128>(plan, arguments, stream);
  if (tile.n == 192) return LaunchTile<128, 192>(plan, arguments, stream);
  return LaunchTile<128, 256>(plan, arguments, stream);
}

}  // namespace kernelgate::kernels::gemm

#else

namespace kernelgate::kernels::gemm {

bool HasWgmma() { return false; }

LaunchStatus DescribeForWgmma(const Plan&, std::span<const Problem>, void*) {
  return LaunchStatus::Unsupported("gemm: this back end has no wgmma");
}

LaunchStatus LaunchWgmma(const Plan&, const Job&, const void*, Stream) {
  return LaunchStatus::Unsupported("gemm: this back end has no wgmma");
}

}  // namespace kernelgate::kernels::gemm

#endif
