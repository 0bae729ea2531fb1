#include "kernelgate/kernels/gemm/gemm.h"

#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "kernelgate/kernels/gemm/check.h"
#include "kernelgate/kernels/gemm/execute.h"
#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/kernels/gemm/plan.h"

namespace kernelgate::kernels {
namespace gemm {
namespace {

LaunchStatus CheckAndPlan(std::vector<Problem> groups, const GemmOptions& options, Plan& plan) {
  if (const LaunchStatus status = Check(groups); !status.ok()) return status;
  return MakePlan(std::move(groups), options, CurrentDevice(), plan);
}

LaunchStatus PlanLaunch(std::vector<Problem> groups, const GemmOptions& options, Plan& plan) {
  LaunchStatus status = CheckWorkspace(options);
  if (status.ok()) status = CheckAndPlan(std::move(groups), options, plan);
  for (const Problem& problem : plan.groups) {
    if (status.ok()) status = CheckPointers(problem);
  }
  return status;
}

// Packs the operands that the plan names into the workspace, and makes `problem` read the copies.
LaunchStatus PackOperands(const Plan& plan, char* workspace, Problem& problem, Stream stream) {
  for (const Side side : {Side::kA, Side::kB}) {
    const auto& packed = plan.packed[static_cast<int>(side)];
    if (!packed) continue;
    GemmOperand copy = packed->operand;
    copy.data = workspace + packed->offset;
    const bool both = plan.packed[0] && plan.packed[1];
    if (const LaunchStatus status = LaunchPack(problem, side, copy, both, stream); !status.ok())
      return status;
    (side == Side::kA ? problem.a : problem.b) = copy;
    (side == Side::kA ? problem.a_im2col : problem.b_im2col) = {};
  }
  return LaunchStatus::Ok();
}

LaunchStatus LaunchMainloop(const Plan& plan, const KernelParams& params, const void* maps,
                            Stream stream) {
  if (plan.mainloop == Mainloop::kWgmma) return LaunchWgmma(plan, params, maps, stream);
  if (plan.mainloop == Mainloop::kDmma) return LaunchDmma(plan, params, stream);
  if (plan.mainloop == Mainloop::kSimt) return LaunchSimt(plan, params, stream);
  if (plan.mainloop == Mainloop::kMultistage) return LaunchMultistage(plan, params, stream);
  return params.first.a_im2col.used ? LaunchPipelinedIm2col(plan, params, stream)
                                    : LaunchPipelined(plan, params, stream);
}

std::vector<Problem> ToProblems(std::span<const GemmProblem> groups) {
  std::vector<Problem> problems;
  problems.reserve(groups.size());
  for (const GemmProblem& group : groups) problems.push_back({group});
  return problems;
}

}  // namespace

Device CurrentDevice() { return {CurrentLaunchTarget(), HasWgmma()}; }

LaunchStatus CheckWorkspace(const GemmOptions& options) {
  if (options.workspace_bytes < 0 ||
      (options.workspace_bytes > 0 && !AreElementPointers({options.workspace}, 256))) {
    return LaunchStatus::InvalidArgument(
        "gemm: the workspace is null, negative or not aligned to 256 bytes");
  }
  return LaunchStatus::Ok();
}

LaunchStatus QueryWorkspace(std::vector<Problem> groups, GemmOptions options,
                            int64_t& workspace_bytes) {
  options.workspace_bytes = INT64_MAX;
  Plan plan;
  const LaunchStatus status = CheckAndPlan(std::move(groups), options, plan);
  workspace_bytes = plan.workspace_bytes;
  return status;
}

LaunchStatus Execute(std::vector<Problem> groups, const GemmOptions& options, Stream stream) {
  Plan plan;
  LaunchStatus status = PlanLaunch(std::move(groups), options, plan);
  if (!status.ok() || plan.groups.empty()) return status;
  char* workspace = static_cast<char*>(options.workspace);
  KernelParams params = {.schedule = plan.schedule,
                         .partials = workspace + plan.partials,
                         .first = plan.groups.front()};
  params.first.partial_row_sums = reinterpret_cast<RowSum*>(workspace + plan.row_sums);
  if (plan.groups.size() > 1) {
    params.groups = reinterpret_cast<const Problem*>(workspace + plan.table);
    params.group_count = static_cast<int>(plan.groups.size());
  }
  status = PackOperands(plan, workspace, params.first, stream);
  if (status.ok()) status = LaunchMainloop(plan, params, workspace + plan.maps, stream);
  if (status.ok() && plan.schedule.split_units > 0)
    status = LaunchSplitKReduction(plan, params, stream);
  if (status.ok() && params.first.row_sums.wanted)
    status = LaunchRowSumReduction(params.first, stream);
  return status;
}

}  // namespace gemm

LaunchStatus QueryGemmWorkspace(std::span<const GemmProblem> groups, const GemmOptions& options,
                                int64_t& workspace_bytes) {
  return gemm::QueryWorkspace(gemm::ToProblems(groups), options, workspace_bytes);
}

LaunchStatus Gemm(const GemmProblem& problem, const GemmOptions& options, Stream stream) {
  return gemm::Execute({{problem}}, options, stream);
}

LaunchStatus PrepareGroupedGemm(std::span<const GemmProblem> groups, const GemmOptions& options,
                                Stream stream) {
  gemm::Plan plan;
  LaunchStatus status = gemm::PlanLaunch(gemm::ToProblems(groups), options, plan);
  if (!status.ok() || plan.groups.size() <= 1) return status;
  std::vector<char> image(plan.workspace_bytes);
  std::memcpy(&image[plan.table], plan.groups.data(), plan.groups.size() * sizeof(gemm::Problem));
  if (plan.mainloop == gemm::Mainloop::kWgmma)
    status = EncodeTensorMaps(plan, plan.groups, &image[plan.maps]);
  return status.ok() ? gemm::Upload(options.workspace, image.data(), plan.workspace_bytes, stream)
                     : status;
}

LaunchStatus GroupedGemm(std::span<const GemmProblem> groups, const GemmOptions& options,
                         Stream stream) {
  return gemm::Execute(gemm::ToProblems(groups), options, stream);
}

LaunchStatus PreshuffleGemmOperand(const GemmOperand& operand, int64_t extent, int64_t k,
                                   void* panels, Stream stream) {
  if (SizeOf(operand.type) != 1 || operand.packing != GemmPacking::kPlain) {
    return LaunchStatus::Unsupported("gemm: only a plain 8-bit operand can be shuffled");
  }
  gemm::Problem problem = {{.m = extent,
                            .n = 1,
                            .k = k,
                            .a = operand,
                            .b = {.type = operand.type},
                            .c = {.row_stride = 1}}};
  problem.a.scales = {};
  const LaunchStatus status = gemm::Check({&problem, 1});
  if (!status.ok() || extent == 0 || k == 0) return status;
  if (operand.data == nullptr || !AreElementPointers({panels}, 16)) {
    return LaunchStatus::InvalidArgument(
        "gemm: a pointer is null, or the panels are not aligned to 16 bytes");
  }
  return LaunchPack(problem, gemm::Side::kA,
                    {.type = operand.type,
                     .data = panels,
                     .leading_dimension = extent * kGemmPanelBytes,
                     .packing = GemmPacking::kPanels},
                    /*both=*/false, stream);
}

}  // namespace kernelgate::kernels
