// These are the parameters of the kernels, and the functions that launch them. Those check nothing.
#ifndef KERNELGATE_KERNELS_MOE_PARAMS_H_
#define KERNELGATE_KERNELS_MOE_PARAMS_H_

#include <cstdint>

#include "kernelgate/kernels/moe/moe.h"
#include "kernelgate/runtime/kernel/divisor.h"

namespace kernelgate::kernels::moe {

// Sorting gives a row to each of a token's choices, and puts the rows of an expert together. Those
// start on a multiple of this, so that the rows which one warp stores with TMA have one expert.
inline constexpr int kRowAlignment = 16;

// The tiles of a group of rows go down before they move right, so that those which run together
// find their expert's weights in the L2 cache. An expert with many rows has several groups.
inline constexpr int kGroupRows = 2048;
struct alignas(16) RowGroup {
  int expert;
  // The rows of tiles of all groups are numbered in one sequence, and this group's start here.
  int first_tile_row;
  int begin;
  int end;
};

// The routing kernels write these tables, and the others read them.
struct Routing {
  // These are [tokens][top_k]. The weights are not yet divided by their sum.
  int* choices;
  float* weights;
  int* rows;
  int* token_of_row;
  // This has the group of each row of tiles. Those that the routing did not need have empty groups.
  RowGroup* groups;
  int tile_rows;
  int tile_m;
};

struct ExpertTile {
  int expert;
  int row;
  int column;
  // The rows from here on belong to no expert, or to another.
  int end_row;
};

// This is one of the two grouped GEMMs, C[rows][n] = A[rows][k] B[expert][n][k]'. The gated one
// gathers its rows of A from the tokens, and has two matrices of B for each expert.
struct ExpertGemm {
  Routing routing;
  DType type;
  bool gated;
  int experts;
  // No routing needs more rows than this.
  int rows;
  int n;
  int k;
  const void* a;
  const void* b;
  void* c;
  // A tile has this many columns of B. They make half as many of a gated C.
  int tile_n;
  device::Divisor tile_columns;

  KERNELGATE_HOST_DEVICE int tile_width() const { return gated ? tile_n / 2 : tile_n; }
  int64_t max_tiles() const { return int64_t{routing.tile_rows} * tile_columns.value(); }

  // This is the tile scheduler. Returns false if the routing has made no tile with this index.
  KERNELGATE_HOST_DEVICE bool FindTile(uint32_t index, ExpertTile& tile) const {
    const auto tile_row = static_cast<int>(tile_columns.Quotient(index));
    if (tile_row >= routing.tile_rows) return false;
    const RowGroup group = routing.groups[tile_row];
    if (group.begin == group.end) return false;
    const uint32_t height = (group.end - group.begin - 1u) / routing.tile_m + 1;
    const uint32_t in_group = index - group.first_tile_row * tile_columns.value();
    tile = {group.expert, group.begin + static_cast<int>(in_group % height) * routing.tile_m,
            static_cast<int>(in_group / height) * tile_width(), group.end};
    return true;
  }
};

LaunchStatus LaunchRouting(const MoeArgs& args, const Routing& routing, Stream stream);
LaunchStatus LaunchPipelined(const ExpertGemm& product, Stream stream);
LaunchStatus LaunchWgmma(const ExpertGemm& product, Stream stream);
// `results` has the experts' results, as [rows][hidden].
LaunchStatus LaunchCombine(const MoeArgs& args, const Routing& routing, const void* results,
                           Stream stream);

}  // namespace kernelgate::kernels::moe

#endif  // KERNELGATE_KERNELS_MOE_PARAMS_H_
