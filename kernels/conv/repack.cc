#include "kernelgate/kernels/conv/repack.h"

#include "kernelgate/kernels/conv/implicit_gemm.h"
#include "kernelgate/kernels/conv/repack_plan.h"
#include "kernelgate/kernels/gemm/execute.h"
#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels {

LaunchStatus QueryRepackedConvWorkspace(const ConvProblem& problem, const GemmOptions& options,
                                        int64_t& workspace_bytes) {
  if (const LaunchStatus status = conv::Check(problem); !status.ok()) return status;
  const conv::Repacking plan =
      conv::PlanRepacking(problem, {.allow_wgmma = options.allow_wgmma}, gemm::CurrentDevice());
  const LaunchStatus status = plan.gemm
                                  ? QueryGemmWorkspace({&*plan.gemm, 1}, options, workspace_bytes)
                                  : QueryConvWorkspace(plan.problem, options, workspace_bytes);
  workspace_bytes += plan.copy_bytes;
  return status;
}

LaunchStatus RepackedConv(const ConvProblem& problem, const GemmOptions& options, Stream stream) {
  LaunchStatus status = conv::Check(problem);
  if (!status.ok()) return status;
  const conv::Repacking plan = conv::PlanRepacking(problem, options, gemm::CurrentDevice());
  if (plan.copy_bytes > 0 && (!AreElementPointers({options.workspace}, 256) ||
                              options.workspace_bytes < plan.copy_bytes)) {
    return LaunchStatus::InvalidArgument(
        "conv: the workspace is too small for the copies, or not aligned to 256 bytes");
  }
  GemmOptions rest = options;
  rest.workspace = static_cast<char*>(options.workspace) + plan.copy_bytes;
  rest.workspace_bytes -= plan.copy_bytes;
  for (const PermuteArgs& input : plan.inputs) {
    if (status.ok()) status = Permute(input, stream);
  }
  for (const conv::BiasCopy& bias : plan.biases) {
    if (status.ok()) status = CopyBias(bias, stream);
    rest.dependent_launch = true;
  }
  if (status.ok())
    status = plan.gemm ? Gemm(*plan.gemm, rest, stream) : Conv(plan.problem, rest, stream);
  return status.ok() && plan.result ? Permute(*plan.result, stream) : status;
}

}  // namespace kernelgate::kernels
