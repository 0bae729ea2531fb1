// This runs the feed-forward layer of a mixture of experts. README.md in this folder explains how.
#ifndef KERNELGATE_KERNELS_MOE_MOE_H_
#define KERNELGATE_KERNELS_MOE_MOE_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::moe {

inline constexpr int kMaxExperts = 1024;

// Each token goes to the top_k experts with the largest logits. NaN is the largest, and of a tie
// the first expert wins. An expert computes down(silu(gate(x)) * up(x)), and y is the sum of the
// results, weighted by the softmax of the chosen logits. The gated values and each expert's result
// are rounded to `type`.
//
// Tensors are packed, and all but the logits have `type` and are aligned to 16 bytes.
struct MoeArgs {
  // This is f16 or bf16.
  DType type = kBF16;
  int64_t tokens = 0;
  int64_t experts = 0;
  int64_t top_k = 0;
  // Both are multiples of 8.
  int64_t hidden = 0;
  int64_t intermediate = 0;
  // This is [tokens][hidden], and so is y.
  const void* x = nullptr;
  // This is [tokens][experts].
  const float* logits = nullptr;
  // This is [experts][2][intermediate][hidden], with the gate's weights first.
  const void* gate_up = nullptr;
  // This is [experts][hidden][intermediate].
  const void* down = nullptr;
  void* y = nullptr;
  // The workspace is aligned to 256 bytes.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
  // The tiles of both GEMMs have 64 or 128 rows. With 0, the planner chooses.
  int tile_m = 0;
  bool allow_wgmma = true;
};

// Checks all but the pointers, and finds the size of the workspace.
LaunchStatus QueryWorkspace(const MoeArgs& args, int64_t& workspace_bytes);

// It never waits for the device, so it can be captured in a graph.
LaunchStatus FusedMoe(const MoeArgs& args, Stream stream);

}  // namespace kernelgate::kernels::moe

#endif  // KERNELGATE_KERNELS_MOE_MOE_H_
