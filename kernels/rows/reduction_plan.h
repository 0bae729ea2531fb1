// Plans a reduction of each row, in one launch or two.
#ifndef KERNELGATE_KERNELS_ROWS_REDUCTION_PLAN_H_
#define KERNELGATE_KERNELS_ROWS_REDUCTION_PLAN_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"

namespace kernelgate::kernels::rows {

// A matrix whose columns are reduced may be too narrow for whole vectors, like an image of 3
// colours. The plan then reshapes [n][3] to [n / f][3 * f], where f is `reshape_factor`. Each
// column becomes f columns, called its phases, and the second launch merges them.
struct ReductionPlan {
  // With Exchange::kWorkspace, the first launch leaves `partials` results for each row, one row
  // after another.
  Plan first;
  int reshape_factor = 1;
  // This is the extent of the innermost invariant axis, before reshaping.
  device::Divisor inner_extent;
  int partials = 0;
  // The second launch reduces the partial results.
  Plan second;
  int64_t workspace_bytes = 0;
};

// The geometry must be that of a packed tensor.
ReductionPlan MakeReductionPlan(const Request& request, const LaunchTarget& target);

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_REDUCTION_PLAN_H_
