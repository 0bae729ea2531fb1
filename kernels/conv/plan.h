// The planner chooses which tensors of a convolution are padded first, and the implicit GEMMs that
// follow. It is a pure function, so it can be tested for devices that are absent.
#ifndef KERNELGATE_KERNELS_CONV_PLAN_H_
#define KERNELGATE_KERNELS_CONV_PLAN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "kernelgate/kernels/conv/conv.h"
#include "kernelgate/kernels/conv/padding.h"
#include "kernelgate/kernels/gemm/plan.h"

namespace kernelgate::kernels::conv {

// The inputs are padded, then the GEMMs run, and then the result is unpadded.
struct Plan {
  // This much of x, the result of dgrad, is first set to zero.
  int64_t zeroed_bytes = 0;
  std::vector<Padding> inputs = {};
  std::vector<gemm::Problem> gemms = {};
  std::optional<Padding> result = {};
  // The copies take this much of the start of the workspace.
  int64_t copy_bytes = 0;
};

// The problem must have passed Check(). The copies fit GemmOptions::workspace_bytes, and have null
// addresses if the workspace has.
Plan MakePlan(const ConvProblem& problem, const GemmOptions& options, const gemm::Device& device);

}  // namespace kernelgate::kernels::conv

#endif  // KERNELGATE_KERNELS_CONV_PLAN_H_
