// This planner chooses the copies that RepackedConv() makes, and the problem that it runs on them.
// It is a pure function, so it can be tested for devices that are absent.
#ifndef KERNELGATE_KERNELS_CONV_REPACK_PLAN_H_
#define KERNELGATE_KERNELS_CONV_REPACK_PLAN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "kernelgate/kernels/conv/bias.h"
#include "kernelgate/kernels/conv/conv.h"
#include "kernelgate/kernels/gemm/plan.h"
#include "kernelgate/kernels/permute/permute.h"

namespace kernelgate::kernels::conv {

// The inputs and biases are copied, then the problem runs, and then its result is copied.
struct Repacking {
  std::vector<PermuteArgs> inputs = {};
  std::vector<BiasCopy> biases = {};
  ConvProblem problem = {};
  // If this is set, it runs in place of the convolution.
  std::optional<GemmProblem> gemm = {};
  std::optional<PermuteArgs> result = {};
  // The copies take this much of the start of the workspace.
  int64_t copy_bytes = 0;
};

// The problem must have passed Check(). The copies have null addresses if the workspace has.
Repacking PlanRepacking(const ConvProblem& problem, const GemmOptions& options,
                        const gemm::Device& device);

}  // namespace kernelgate::kernels::conv

#endif  // KERNELGATE_KERNELS_CONV_REPACK_PLAN_H_
