// These functions run plain, fused, batched, grouped, split-K and block-scaled GEMMs.
#ifndef KERNELGATE_KERNELS_GEMM_GEMM_H_
#define KERNELGATE_KERNELS_GEMM_GEMM_H_

#include <cstdint>
#include <span>

#include "kernelgate/kernels/gemm/problem.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// This chooses how K is divided among blocks. Partial sums go to the workspace, and a second kernel
// adds them in a fixed order and runs the epilogue.
enum class GemmSplit {
  // The planner takes the fastest schedule that fits the workspace.
  kAuto,
  kNone,
  // Each tile's K is cut into GemmOptions::splits parts, or fewer if it has too few k-tiles.
  kSplitK,
  // Stream-K divides the k-tiles of the last, partial wave of tiles evenly among all blocks.
  kStreamKOneTile,
  // Stream-K also takes one full wave, so each block has one to two tiles' worth of k-tiles.
  kStreamKTwoTiles,
};

struct GemmOptions {
  // One block computes a tile of C of this size. With 0, the planner chooses.
  int tile_m = 0;
  int tile_n = 0;
  GemmSplit split = GemmSplit::kAuto;
  int64_t splits = 1;
  // A persistent kernel launches only the blocks that the device holds at once, and each loops over
  // tiles. The wgmma kernel is always persistent.
  bool persistent = false;
  bool allow_wgmma = true;
  // The wgmma kernel may set itself up while the previous kernel on the stream is ending.
  bool dependent_launch = false;
  // The workspace is aligned to 256 bytes. Split-K, stream-K, row sums and groups need it. Other
  // problems run without it, but may be slower.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// Checks that the current device can run these groups, and finds the workspace size that serves
// them best. It reads only the alignment of their pointers, which may be null.
LaunchStatus QueryGemmWorkspace(std::span<const GemmProblem> groups, const GemmOptions& options,
                                int64_t& workspace_bytes);

LaunchStatus Gemm(const GemmProblem& problem, const GemmOptions& options, Stream stream);

// The groups of a grouped GEMM differ only in their sizes, pointers and strides, and may be empty.
// They have no split-K and no row sums. PrepareGroupedGemm() writes their table to the workspace
// and waits for the stream. Each GroupedGemm() with the same arguments is then one launch.
LaunchStatus PrepareGroupedGemm(std::span<const GemmProblem> groups, const GemmOptions& options,
                                Stream stream);
LaunchStatus GroupedGemm(std::span<const GemmProblem> groups, const GemmOptions& options,
                         Stream stream);

// Copies an 8-bit operand of `extent` by k into GemmPacking::kPanels, with a leading dimension of
// extent * kGemmPanelBytes. `panels` is aligned to 16 bytes, and has room for K in whole panels.
LaunchStatus PreshuffleGemmOperand(const GemmOperand& operand, int64_t extent, int64_t k,
                                   void* panels, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_GEMM_GEMM_H_
