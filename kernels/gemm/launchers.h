// The launcher of each kernel. They check nothing: the plan has. Plain C++.
#ifndef KERNELGATE_KERNELS_GEMM_LAUNCHERS_H_
#define KERNELGATE_KERNELS_GEMM_LAUNCHERS_H_

#include <cstdint>
#include <span>

#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/plan.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::gemm {

LaunchStatus LaunchStaged(const Plan& plan, const Job& job, Stream stream);
LaunchStatus LaunchStagedOnWindows(const Plan& plan, const Job& job, Stream stream);
LaunchStatus LaunchAsync(const Plan& plan, const Job& job, Stream stream);
LaunchStatus LaunchFma(const Plan& plan, const Job& job, Stream stream);

// Whether the current device has wgmma, and this program has code for it.
bool HasWgmma();
// Fills kTensorMapBytes for each group, on the host.
LaunchStatus DescribeForWgmma(const Plan& plan, std::span<const Problem> groups, void* maps);
// With several groups, `maps` is the device's copy of their descriptions.
LaunchStatus LaunchWgmma(const Plan& plan, const Job& job, const void* maps, Stream stream);

// Adds up the slots of each shared tile, and runs the epilogue.
LaunchStatus LaunchPartialSums(const Plan& plan, const Job& job, Stream stream);
LaunchStatus LaunchRowSums(const Problem& problem, Stream stream);

// Copies one side of a problem to `to`, which runs along K, and is aligned. Its type is the one
// that is multiplied, and its padding has room for K in whole slices.
LaunchStatus LaunchPack(const Problem& problem, Side side, const GemmOperand& to, Stream stream);

// Returns when the copy is done.
LaunchStatus Upload(void* device, const void* host, int64_t bytes, Stream stream);

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_LAUNCHERS_H_
