// The variants of every GEMM and convolution op choose its tile and mainloop.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_TILES_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_TILES_H_

#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {

// Declares "auto", a variant such as "tile128x256" for each tile, and "no_wgmma", which runs on
// Hopper what other chips run.
void DeclareTiles(Op& op);

kernels::GemmOptions WithVariant(const Params& p, kernels::GemmOptions options = {});

// Returns whether a problem was accepted, and otherwise tells `q` why not.
bool Accepted(LaunchStatus status, Problem& q);

// Holds the options of a launch, whose workspace has no address until the launch.
class LaunchOptions {
 public:
  LaunchOptions(Problem& q, const kernels::GemmOptions& options, int64_t workspace_bytes);
  kernels::GemmOptions options() const;

 private:
  kernels::GemmOptions options_;
  Tensor workspace_;
};

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_TILES_H_
