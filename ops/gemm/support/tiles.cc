#include "kernelgate/ops/gemm/support/tiles.h"

#include <cstdio>

namespace kernelgate::ops {

void DeclareTiles(Op& op) {
  op.Variants({"auto", "tile64x64", "tile64x128", "tile128x64", "tile128x128", "tile128x192",
               "tile128x256", "no_wgmma"});
}

kernels::GemmOptions WithVariant(const Params& p, kernels::GemmOptions options) {
  std::sscanf(p.variant().c_str(), "tile%dx%d", &options.tile_m, &options.tile_n);
  options.allow_wgmma = p.variant() != "no_wgmma";
  return options;
}

bool Accepted(LaunchStatus status, Problem& q) {
  if (status.code == LaunchStatus::kUnsupported) {
    q.Unsupported(status.message);
  } else if (!status.ok()) {
    q.Invalid(status.message);
  }
  return status.ok();
}

LaunchOptions::LaunchOptions(Problem& q, const kernels::GemmOptions& options,
                             int64_t workspace_bytes)
    : options_(options), workspace_(q.Workspace(workspace_bytes)) {
  options_.workspace_bytes = workspace_bytes;
}

kernels::GemmOptions LaunchOptions::options() const {
  kernels::GemmOptions options = options_;
  options.workspace = workspace_.device();
  return options;
}

}  // namespace kernelgate::ops
