// These are the parameters that the host passes to the GEMM kernels.
#ifndef KERNELGATE_KERNELS_GEMM_PARAMS_H_
#define KERNELGATE_KERNELS_GEMM_PARAMS_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/im2col.h"
#include "kernelgate/kernels/gemm/problem.h"
#include "kernelgate/kernels/gemm/scheduler.h"

namespace kernelgate::kernels::gemm {

enum class Side { kA, kB };

// The epilogue sums each row over this many columns, and a second kernel adds those sums. Every
// tile's width is a multiple of it.
inline constexpr int kSumColumns = 64;
struct alignas(8) RowSum {
  float of_values;
  float of_squares;

  friend KERNELGATE_HOST_DEVICE RowSum operator+(RowSum a, RowSum b) {
    return {a.of_values + b.of_values, a.of_squares + b.of_squares};
  }
};

// This extends a GemmProblem with what the planner and the convolutions add.
struct Problem : GemmProblem {
  // The tiles of all groups are numbered in one sequence, and this group's start here.
  uint32_t first_tile = 0;
  TileRaster raster = {};
  bool identity_epilogue = false;
  // If this is not 0, the im2col views round each tap's channels up to whole k-tiles, and memory
  // holds only this many. Only TMA can load such a problem. See AsStored() in layouts.h.
  int stored_channels = 0;
  // If row sums are wanted, this holds [batches][columns / kSumColumns][m].
  RowSum* partial_row_sums = nullptr;
  // Only convolutions use these. An im2col operand ignores its leading dimension, and a C with a
  // pixel layout ignores its row stride.
  Im2col a_im2col = {};
  Im2col b_im2col = {};
  PixelLayout c_pixels = {};

  KERNELGATE_HOST_DEVICE const GemmOperand& operand(Side side) const {
    return side == Side::kA ? a : b;
  }
  KERNELGATE_HOST_DEVICE const Im2col& im2col(Side side) const {
    return side == Side::kA ? a_im2col : b_im2col;
  }
  KERNELGATE_HOST_DEVICE int extent(Side side) const {
    return static_cast<int>(side == Side::kA ? m : n);
  }
  KERNELGATE_HOST_DEVICE RowSum& PartialRowSum(int batch, int row, int column) const {
    return partial_row_sums[(batch * CeilDiv(n, kSumColumns) + column / kSumColumns) * m + row];
  }
};

struct KernelParams {
  Schedule schedule;
  // Split-K leaves its partial sums here, in Schedule::slots() tiles of accumulators.
  void* partials = nullptr;
  // A grouped GEMM has its problems in device memory, and none of them is empty.
  const Problem* groups = nullptr;
  int group_count = 1;
  Problem first;

  KERNELGATE_HOST_DEVICE int GroupOf(uint32_t tile) const {
    int low = 0;
    for (int high = group_count; high - low > 1;) {
      const int middle = (low + high) / 2;
      if (groups[middle].first_tile <= tile) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

// A work tile is a Segment in units of elements: a tile of C and a range of K.
struct WorkTile : Coord {
  int k_begin;
  int k_end;
  int slot;
};

KERNELGATE_HOST_DEVICE inline WorkTile WorkTileOf(const Schedule& schedule, const Problem& problem,
                                                  const Segment& segment) {
  const Coord coord = problem.raster.CoordOf(schedule, segment.tile - problem.first_tile);
  const int k = static_cast<int>(problem.k);
  if (segment.slot == Segment::kFullTile) return {coord, 0, k, Segment::kFullTile};
  return {coord, static_cast<int>(segment.k_tile_begin) * schedule.tile_k,
          ClampCount(int64_t{segment.k_tile_end} * schedule.tile_k, k), segment.slot};
}

// Returns the tile of partial sums in `slot`, whose rows are Schedule::tile_n apart.
template <class Accumulator>
KERNELGATE_HOST_DEVICE Accumulator* PartialTile(const KernelParams& params, int64_t slot) {
  return static_cast<Accumulator*>(params.partials) +
         slot * params.schedule.tile_m * params.schedule.tile_n;
}

KERNELGATE_HOST_DEVICE constexpr bool IsNoOp(const GemmEpilogueOp& op) {
  return op.combine == GemmCombine::kNone && op.activation == GemmActivation::kNone;
}

KERNELGATE_HOST_DEVICE constexpr bool IsFnuz(DType type) {
  return type == kF8Fnuz || type == kBF8Fnuz;
}
KERNELGATE_HOST_DEVICE constexpr bool IsFloat8(DType type) {
  return type == kF8 || type == kBF8 || IsFnuz(type);
}

// One block scale of an 8-bit float operand covers this much of K.
inline constexpr int kFloat8ScaleK = 128;

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_PARAMS_H_
