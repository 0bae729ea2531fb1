#include "kernelgate/kernels/gemm/launchers.h"

#if defined(KERNELGATE_CUDA)

#include <algorithm>
#include <atomic>
#include <cstring>

#include "kernelgate/kernels/gemm/hopper/kernel.h"

namespace kernelgate::kernels::gemm {
namespace {

// Code for plain sm_90 lacks wgmma. The host cannot ask whether a kernel was compiled for sm_90a,
// so this empty kernel tells it through its launch bounds.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define KERNELGATE_PROBE_THREADS 64
#else
#define KERNELGATE_PROBE_THREADS 32
#endif
__global__ void __launch_bounds__(KERNELGATE_PROBE_THREADS) Sm90aProbe() {}

template <int kM, int kN, bool kGrouped = false, bool kRegisterProducer = false>
LaunchStatus LaunchTile(const Plan& plan, const hopper::WgmmaParams& args, Stream stream) {
  using Config = hopper::TileConfig<kM, kN, kRegisterProducer>;
  const device::Grid grid = {.blocks = plan.blocks,
                             .threads = Config::kThreads,
                             .shared_bytes = Config::kSharedBytes,
                             .cluster_size = plan.multicast == Multicast::kNone ? 1 : 2,
                             .dependent_launch = plan.dependent_launch};
  return device::Launch(hopper::WgmmaKernel<Config, kGrouped>, grid, stream, args);
}

}  // namespace

bool HasWgmma() {
  if (CurrentLaunchTarget().architecture != 90) return false;
  // Every launch needs this, so it is kept once the runtime has given it.
  static std::atomic<int> probe_threads = 0;
  if (cudaFuncAttributes attributes;
      probe_threads == 0 && cudaFuncGetAttributes(&attributes, Sm90aProbe) == cudaSuccess) {
    probe_threads = attributes.maxThreadsPerBlock;
  }
  return probe_threads == 64;
}

LaunchStatus EncodeTensorMaps(const Plan& plan, std::span<const Problem> groups, void* maps) {
  for (size_t i = 0; i < groups.size(); ++i) {
    hopper::TensorMaps encoded = {};
    if (const LaunchStatus status = hopper::Encode(plan, groups[i], encoded); !status.ok())
      return status;
    std::memcpy(static_cast<char*>(maps) + i * sizeof(encoded), &encoded, sizeof(encoded));
  }
  return LaunchStatus::Ok();
}

LaunchStatus LaunchWgmma(const Plan& plan, const KernelParams& params, const void* maps,
                         Stream stream) {
  const bool in_registers =
      std::all_of(plan.groups.begin(), plan.groups.end(), [&](const Problem& problem) {
        return CanUseRegisterEpilogue(problem, !plan.register_producer);
      });
  hopper::WgmmaParams args = {
      plan.multicast, in_registers, 0, static_cast<const hopper::TensorMaps*>(maps), params, {}};
  for (int i = 0; in_registers && i < kGemmEpilogueOps; ++i) {
    if (HasTmaOperand(params.first.epilogue[i])) args.tma_operands |= 1 << i;
  }
  const TileSize tile = plan.tile;
  if (plan.register_producer) return LaunchTile<128, 128, true, true>(plan, args, stream);
  if (params.groups != nullptr) {
    return tile.n == 256 ? LaunchTile<128, 256, true>(plan, args, stream)
                         : LaunchTile<128, 128, true>(plan, args, stream);
  }
  if (const LaunchStatus status = hopper::Encode(plan, params.first, args.first_maps); !status.ok())
    return status;
  if (tile.m == 64) {
    return tile.n == 64 ? LaunchTile<64, 64>(plan, args, stream)
                        : LaunchTile<64, 128>(plan, args, stream);
  }
  if (tile.n == 64) return LaunchTile<128, 64>(plan, args, stream);
  if (tile.n == 128) return LaunchTile<128, 128>(plan, args, stream);
  if (tile.n == 192) return LaunchTile<128, 192>(plan, args, stream);
  return LaunchTile<128, 256>(plan, args, stream);
}

}  // namespace kernelgate::kernels::gemm

#else

namespace kernelgate::kernels::gemm {

bool HasWgmma() { return false; }

LaunchStatus EncodeTensorMaps(const Plan&, std::span<const Problem>, void*) {
  return LaunchStatus::Unsupported("gemm: this back end has no wgmma");
}

LaunchStatus LaunchWgmma(const Plan&, const KernelParams&, const void*, Stream) {
  return LaunchStatus::Unsupported("gemm: this back end has no wgmma");
}

}  // namespace kernelgate::kernels::gemm

#endif
