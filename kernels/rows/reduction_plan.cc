#include "kernelgate/kernels/rows/reduction_plan.h"

#include <cstdint>
#include <numeric>

namespace kernelgate::kernels::rows {
namespace {

// Each phase needs this many elements. With fewer, the partial results cost more than vectors save.
constexpr int kMinReshapedLength = 256;

int ReshapeFactorOf(const Request& request) {
  const auto& [invariant, reduced] = request.geometry;
  const Axis& inner = invariant.axes[0];
  const int64_t width = kVectorBytes / request.element_bytes;
  const int64_t reshape_factor = width / std::gcd(inner.extent, width);
  const bool possible = request.aligned && inner.extent > 1 && inner.x_stride == 1 &&
                        reduced.axes[0].extent % reshape_factor == 0 &&
                        reduced.axes[0].extent > reshape_factor &&
                        invariant.Count() * reshape_factor <= device::Divisor::kMax;
  return possible && reduced.Count() / reshape_factor >= kMinReshapedLength
             ? static_cast<int>(reshape_factor)
             : 1;
}

}  // namespace

ReductionPlan MakeReductionPlan(const Request& request, const LaunchTarget& target) {
  ReductionPlan plan;
  Request first = request;
  first.mode = Mode::kReduce;
  plan.reshape_factor = ReshapeFactorOf(request);
  if (plan.reshape_factor > 1) {
    auto& [invariant, reduced] = first.geometry;
    plan.inner_extent = device::Divisor(invariant.axes[0].extent);
    invariant.axes[0].extent *= plan.reshape_factor;
    reduced.axes[0] = {reduced.axes[0].extent / plan.reshape_factor, invariant.axes[0].extent,
                       invariant.axes[0].extent};
  }
  plan.first = MakePlan(first, target);
  // The phases of a row are merged through the workspace.
  if (plan.reshape_factor > 1) plan.first.exchange = Exchange::kWorkspace;
  if (plan.first.exchange != Exchange::kWorkspace) return plan;

  plan.partials = plan.first.splits * plan.reshape_factor;
  const int64_t rows = request.geometry.invariant.Count();
  Request second = {.geometry = {},
                    .mode = Mode::kReducePartials,
                    .element_bytes = request.statistics_bytes,
                    .statistics_bytes = request.statistics_bytes};
  second.geometry.invariant.Append({rows, plan.partials, plan.partials});
  second.geometry.reduced.Append({plan.partials, 1, 1});
  plan.second = MakePlan(second, target);
  plan.workspace_bytes = rows * plan.partials * request.statistics_bytes;
  return plan;
}

}  // namespace kernelgate::kernels::rows
