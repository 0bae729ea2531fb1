#include "kernelgate/kernels/rows/reduction_plan.h"

#include <cstdint>
#include <numeric>

namespace kernelgate::kernels::rows {
namespace {

// Elements for each copy of a row. With fewer, the partials cost more than vectors save.
constexpr int kMinFoldedLength = 256;

int FoldOf(const Request& request) {
  const auto& [kept, reduced] = request.geometry;
  const Axis& inner = kept.axes[0];
  const int64_t width = kVectorBytes / request.element_bytes;
  const int64_t fold = width / std::gcd(inner.extent, width);
  const bool possible = request.aligned && inner.extent > 1 && inner.x_stride == 1 &&
                        reduced.axes[0].extent % fold == 0 && reduced.axes[0].extent > fold &&
                        kept.Count() * fold <= device::Divisor::kMax;
  return possible && reduced.Count() / fold >= kMinFoldedLength ? static_cast<int>(fold) : 1;
}

}  // namespace

ReductionPlan MakeReductionPlan(const Request& request, const LaunchTarget& target) {
  ReductionPlan plan;
  Request first = request;
  first.work = Work::kReduce;
  plan.fold = FoldOf(request);
  if (plan.fold > 1) {
    auto& [kept, reduced] = first.geometry;
    plan.neighbours = device::Divisor(kept.axes[0].extent);
    kept.axes[0].extent *= plan.fold;
    reduced.axes[0] = {reduced.axes[0].extent / plan.fold, kept.axes[0].extent,
                       kept.axes[0].extent};
  }
  plan.first = MakePlan(first, target);
  // A row's copies meet in the workspace.
  if (plan.fold > 1) plan.first.exchange = Exchange::kWorkspace;
  if (plan.first.exchange != Exchange::kWorkspace) return plan;

  plan.partials = plan.first.parts * plan.fold;
  const int64_t rows = request.geometry.kept.Count();
  Request second = {.geometry = {},
                    .work = Work::kReduceWhole,
                    .element_bytes = request.statistics_bytes,
                    .statistics_bytes = request.statistics_bytes};
  second.geometry.kept.Append({rows, plan.partials, plan.partials});
  second.geometry.reduced.Append({plan.partials, 1, 1});
  plan.second = MakePlan(second, target);
  plan.workspace_bytes = rows * plan.partials * request.statistics_bytes;
  return plan;
}

}  // namespace kernelgate::kernels::rows
