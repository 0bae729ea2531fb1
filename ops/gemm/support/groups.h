// These ops run GEMMs of different sizes in one launch.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_GROUPS_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_GROUPS_H_

#include <functional>
#include <string>
#include <vector>

#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {

struct GroupFeatures {
  // n and k are sizes, not lists.
  bool fixed_nk = false;
  bool persistent = false;
  bool fast_gelu = false;
  // The product is multiplied by "d".
  bool multiply = false;
};

// Declares the parameters and tests, and defines the op. Group i has the tensors ai, bi, di and ci.
DefaultCases DeclareGroups(Op& op, const std::vector<std::string>& types,
                           GroupFeatures features = {});

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_GROUPS_H_
