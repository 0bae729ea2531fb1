// What the GEMM kernels are given. Plain C++.
#ifndef KERNELGATE_KERNELS_GEMM_JOB_H_
#define KERNELGATE_KERNELS_GEMM_JOB_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/problem.h"
#include "kernelgate/kernels/gemm/scheduler.h"
#include "kernelgate/kernels/gemm/window.h"

namespace kernelgate::kernels::gemm {

enum class Side { kA, kB };

// Row sums are first taken over this many columns, which every tile's width is a multiple of.
inline constexpr int kSumColumns = 64;
struct alignas(8) RowSum {
  float of_values;
  float of_squares;

  friend KERNELGATE_HOST_DEVICE RowSum operator+(RowSum a, RowSum b) {
    return {a.of_values + b.of_values, a.of_squares + b.of_squares};
  }
};

// A problem, and what the plan adds to it.
struct Problem : GemmProblem {
  // Among those of all groups.
  uint32_t first_tile = 0;
  TileOrder order = {};
  // Whether the epilogue leaves the sums as they are.
  bool plain = false;
  // [batches][columns / kSumColumns][m], if row sums are wanted.
  RowSum* partial_row_sums = nullptr;
  // For convolutions. An operand with a window ignores its leading dimension, and C its row stride.
  Window a_window = {};
  Window b_window = {};
  Pixels c_pixels = {};

  KERNELGATE_HOST_DEVICE const GemmOperand& operand(Side side) const {
    return side == Side::kA ? a : b;
  }
  KERNELGATE_HOST_DEVICE const Window& window(Side side) const {
    return side == Side::kA ? a_window : b_window;
  }
  KERNELGATE_HOST_DEVICE int extent(Side side) const {
    return static_cast<int>(side == Side::kA ? m : n);
  }
  KERNELGATE_HOST_DEVICE RowSum& PartialRowSum(int batch, int row, int column) const {
    return partial_row_sums[(batch * CeilDiv(n, kSumColumns) + column / kSumColumns) * m + row];
  }
};

struct Job {
  Schedule schedule;
  // Schedule::slots() tiles of accumulators.
  void* partials = nullptr;
  // In device memory, if there are several. None is empty.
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

// A piece, in elements.
struct Work : Place {
  int k_begin;
  int k_end;
  int slot;
};

KERNELGATE_HOST_DEVICE inline Work WorkOf(const Schedule& schedule, const Problem& problem,
                                          const Piece& piece) {
  const Place place = problem.order.PlaceOf(schedule, piece.tile - problem.first_tile);
  const int k = static_cast<int>(problem.k);
  if (piece.slot == Piece::kWhole) return {place, 0, k, Piece::kWhole};
  return {place, static_cast<int>(piece.step_begin) * schedule.depth,
          ClampCount(int64_t{piece.step_end} * schedule.depth, k), piece.slot};
}

// The tile of partial sums in `slot`, whose rows are Schedule::tile_n apart.
template <class Accumulator>
KERNELGATE_HOST_DEVICE Accumulator* PartialTile(const Job& job, int64_t slot) {
  return static_cast<Accumulator*>(job.partials) + slot * job.schedule.tile_m * job.schedule.tile_n;
}

KERNELGATE_HOST_DEVICE constexpr bool IsIdle(const GemmStage& stage) {
  return stage.combine == GemmCombine::kNone && stage.activation == GemmActivation::kNone;
}

KERNELGATE_HOST_DEVICE constexpr bool IsFnuz(DType type) {
  return type == kF8Fnuz || type == kBF8Fnuz;
}
KERNELGATE_HOST_DEVICE constexpr bool IsFloat8(DType type) {
  return type == kF8 || type == kBF8 || IsFnuz(type);
}

// The K of one block of scales on 8-bit float operands.
inline constexpr int kFloat8ScaleDepth = 128;

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_JOB_H_
