// These functions launch the kernels. They check nothing, because the planner already has.
#ifndef KERNELGATE_KERNELS_GEMM_LAUNCHERS_H_
#define KERNELGATE_KERNELS_GEMM_LAUNCHERS_H_

#include <cstdint>
#include <span>

#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/kernels/gemm/plan.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::gemm {

LaunchStatus LaunchPipelined(const Plan& plan, const KernelParams& params, Stream stream);
LaunchStatus LaunchPipelinedIm2col(const Plan& plan, const KernelParams& params, Stream stream);
LaunchStatus LaunchMultistage(const Plan& plan, const KernelParams& params, Stream stream);
LaunchStatus LaunchSimt(const Plan& plan, const KernelParams& params, Stream stream);

// Returns whether the current device has wgmma and this program was compiled for sm_90a.
bool HasWgmma();
// Writes kTensorMapBytes of TMA tensor maps for each group to host memory.
LaunchStatus EncodeTensorMaps(const Plan& plan, std::span<const Problem> groups, void* maps);
// With several groups, `maps` is the device's copy of their tensor maps.
LaunchStatus LaunchWgmma(const Plan& plan, const KernelParams& params, const void* maps,
                         Stream stream);
// This runs f64 on Hopper's tensor cores.
LaunchStatus LaunchDmma(const Plan& plan, const KernelParams& params, Stream stream);

// Adds the partial sums of each split tile, and runs the epilogue.
LaunchStatus LaunchSplitKReduction(const Plan& plan, const KernelParams& params, Stream stream);
LaunchStatus LaunchRowSumReduction(const Problem& problem, Stream stream);

// Packs A or B into `to`, which is K-major, aligned and of the MMA's type, and has room for K in
// whole k-tiles. With `both`, the caller packs A and then B, and their kernels overlap.
LaunchStatus LaunchPack(const Problem& problem, Side side, const GemmOperand& to, bool both,
                        Stream stream);

// Copies host memory to the device, and waits for the copy.
LaunchStatus Upload(void* device, const void* host, int64_t bytes, Stream stream);

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_LAUNCHERS_H_
