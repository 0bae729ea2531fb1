// The variants of every GEMM and convolution op: how its tile and main loop are chosen.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_TILES_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_TILES_H_

#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {

// "auto"; each tile, as "tile128x256"; and "no_wgmma", which runs on Hopper what other chips do.
void DeclareTiles(Op& op);

kernels::GemmOptions WithVariant(const Params& p, kernels::GemmOptions options = {});

// Passes on why a problem was refused. Returns whether it was taken.
bool Accepted(LaunchStatus status, Problem& q);

// The options of a launch, whose workspace has no address until then.
class Launching {
 public:
  Launching(Problem& q, const kernels::GemmOptions& options, int64_t workspace_bytes);
  kernels::GemmOptions options() const;

 private:
  kernels::GemmOptions options_;
  Tensor workspace_;
};

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_TILES_H_
