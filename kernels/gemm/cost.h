// Estimates how long a plan takes, to choose among tiles and splits. Plain C++.
#ifndef KERNELGATE_KERNELS_GEMM_COST_H_
#define KERNELGATE_KERNELS_GEMM_COST_H_

#include "kernelgate/kernels/gemm/plan.h"

namespace kernelgate::kernels::gemm {

// The blocks that the device holds at once.
int64_t ResidentBlocks(const Plan& plan, const Device& device);

// In clock cycles. Only the order of two estimates means anything.
double EstimateCycles(const Plan& plan, const Problem& largest, const Device& device);

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_COST_H_
