// The cost model estimates how long a plan takes, so that the planner can choose a tile and a
// schedule.
#ifndef KERNELGATE_KERNELS_GEMM_COST_H_
#define KERNELGATE_KERNELS_GEMM_COST_H_

#include "kernelgate/kernels/gemm/plan.h"

namespace kernelgate::kernels::gemm {

// Returns how many blocks the device holds at once: the occupancy times the compute units.
int64_t ResidentBlocks(const Plan& plan, const Device& device);

// Returns an estimate in clock cycles, which is good only for ranking plans.
double EstimateCycles(const Plan& plan, const Problem& largest, const Device& device);

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_COST_H_
