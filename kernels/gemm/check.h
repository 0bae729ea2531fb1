// These checks refuse a problem that is invalid or that no kernel supports, and say why.
#ifndef KERNELGATE_KERNELS_GEMM_CHECK_H_
#define KERNELGATE_KERNELS_GEMM_CHECK_H_

#include <span>

#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::gemm {

// Checks everything but the pointers.
LaunchStatus Check(std::span<const Problem> groups);
LaunchStatus CheckPointers(const Problem& problem);

inline bool IsEmpty(const GemmProblem& problem) {
  return problem.m == 0 || problem.n == 0 || problem.batches == 0;
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_CHECK_H_
