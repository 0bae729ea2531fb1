// How a reduction of each row is shared out, over one launch or two. Plain C++.
#ifndef KERNELGATE_KERNELS_ROWS_REDUCTION_PLAN_H_
#define KERNELGATE_KERNELS_ROWS_REDUCTION_PLAN_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"

namespace kernelgate::kernels::rows {

// Too few neighbouring rows to fill vectors, such as 3 colours, are folded: `fold` places along
// them count as one, which gives each row that many copies with a share of its elements.
struct ReductionPlan {
  // With Exchange::kWorkspace, it leaves `partials` statistics for each row, one row after another.
  Plan first;
  int fold = 1;
  // The extent of the innermost kept axis, before folding.
  device::Divisor neighbours;
  int partials = 0;
  // Reduces those.
  Plan second;
  int64_t workspace_bytes = 0;
};

// The geometry is that of a packed tensor.
ReductionPlan MakeReductionPlan(const Request& request, const LaunchTarget& target);

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_REDUCTION_PLAN_H_
