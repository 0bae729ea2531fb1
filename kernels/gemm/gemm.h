// Matrix multiplication: plain, fused, batched, grouped, split and scaled.
#ifndef KERNELGATE_KERNELS_GEMM_GEMM_H_
#define KERNELGATE_KERNELS_GEMM_GEMM_H_

#include <cstdint>
#include <span>

#include "kernelgate/kernels/gemm/problem.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// How the steps of K are shared among blocks. Partial sums go to the workspace, and a second kernel
// adds them in a fixed order and runs the epilogue.
enum class GemmSplit {
  // Whichever is expected to be fastest, and fits the workspace.
  kAuto,
  kNone,
  // Each tile's K is cut into GemmOptions::splits parts, or fewer if it has too few steps.
  kSplitK,
  // Stream-K: the tiles that would leave the last wave of blocks part empty are shared evenly.
  kStreamOneTile,
  // The same, with one more whole wave, so that each block has one to two tiles' worth of steps.
  kStreamTwoTiles,
};

struct GemmOptions {
  // The tile of C that one block computes; 0 chooses by the problem and the device.
  int tile_m = 0;
  int tile_n = 0;
  GemmSplit split = GemmSplit::kAuto;
  int64_t splits = 1;
  // Launches only the blocks that the device holds at once, each looping over tiles. The wgmma
  // loop always does.
  bool persistent = false;
  bool allow_wgmma = true;
  // Aligned to 256 bytes. Split-K, stream-K, row sums and groups need it. Anything else runs
  // without, but may be slower.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// Says whether the current device can run these groups, and how much workspace serves them best.
// Reads only the alignment of their pointers, which may be null.
LaunchStatus MeasureGemm(std::span<const GemmProblem> groups, const GemmOptions& options,
                         int64_t& workspace_bytes);

LaunchStatus Gemm(const GemmProblem& problem, const GemmOptions& options, Stream stream);

// Groups differ in their sizes, pointers and strides alone, and may be empty. Their K is not split,
// and they have no row sums. The first call writes their table to the workspace, and waits for the
// stream. The second, with the same arguments, is then one launch as often as it is called.
// A list of one group is just Gemm().
LaunchStatus PrepareGroupedGemm(std::span<const GemmProblem> groups, const GemmOptions& options,
                                Stream stream);
LaunchStatus GroupedGemm(std::span<const GemmProblem> groups, const GemmOptions& options,
                         Stream stream);

// Rewrites an 8-bit operand of `extent` by k as GemmPacking::kPanels, with a leading dimension of
// extent * kGemmPanelBytes. `panels` is aligned to 16 bytes, and has room for K in whole panels.
LaunchStatus ShuffleGemmOperand(const GemmOperand& operand, int64_t extent, int64_t k, void* panels,
                                Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_GEMM_GEMM_H_
