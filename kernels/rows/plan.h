// Plans how a launch divides rows among blocks and threads. The planner is a pure function of the
// problem and the device, in plain C++. README.md explains the terms.
//
// A block takes `rows_per_block` rows, with `threads_per_row` threads for each. A long row is cut
// into `splits`, and each split goes to a different block. At step s, lane l of a row reads vector
// s * threads_per_row + l of its split.
#ifndef KERNELGATE_KERNELS_ROWS_PLAN_H_
#define KERNELGATE_KERNELS_ROWS_PLAN_H_

#include <cstdint>

#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::rows {

inline constexpr int kVectorBytes = 16;
inline constexpr int kThreads = 256;
// In Mode::kReducePartials, a thread loads up to this many partial results at once.
inline constexpr int kPartialsSteps = 10;

// Says what a thread loads or stores with one instruction.
enum class Vectorization {
  kScalar,
  // A vector holds consecutive elements of one row.
  kAlongRow,
  // A vector holds one element from each of several rows, which are adjacent in memory. This is the
  // case when the columns of a row-major matrix are reduced.
  kAcrossRows,
};

// These are the numbers of blocks that the planner expects to be resident on a compute unit, for
// ReductionKernel and for its low-register variant.
constexpr int ReductionBlocksPerCu(Vectorization vectorization) {
  return vectorization == Vectorization::kScalar ? 3 : 2;
}
inline constexpr int kLowRegisterBlocksPerCu = 4;

// Says how the blocks that share a row exchange their statistics.
enum class Exchange {
  // A row has one split, or the op has no statistics.
  kNone,
  // The blocks form a thread-block cluster, and read each other's shared memory.
  kCluster,
  // The statistics pass through global memory.
  kWorkspace,
};

enum class Mode {
  // The kernel reduces each row to its statistics, and then normalizes its elements with them.
  kNormalize,
  // The kernel normalizes with statistics that are given.
  kElementwise,
  // The kernel only reduces.
  kReduce,
  // The kernel reduces the partial results of an earlier launch, and never splits a row.
  kReducePartials,
};

struct Request {
  // The geometry must not be empty.
  Geometry geometry;
  Mode mode = Mode::kNormalize;
  int element_bytes = 0;
  // This many tensors are read together, all with x's strides.
  int inputs = 1;
  int statistics_bytes = 0;
  int coefficient_bytes = 0;
  // Vectors may be used only if this is set. Every pointer is then a multiple of kVectorBytes.
  bool aligned = false;
  // The op sets this if it has a kernel for Vectorization::kAcrossRows.
  bool vectors_across_rows = true;
};

// Holds axes with the fast divisors that turn a flat index into offsets.
struct Indexer {
  Axes axes;
  device::Divisor extents[kMaxRank];
};

struct Plan {
  Vectorization vectorization = Vectorization::kScalar;
  int vector_bytes = 0;
  // Both indexers, `rows` and `length` count in vectors, so the vectorized axis has a smaller
  // extent and larger strides.
  Indexer invariant;
  Indexer reduced;
  int64_t rows = 0;
  int64_t length = 0;

  // The product of rows_per_block and threads_per_row is kThreads.
  int rows_per_block = 1;
  int threads_per_row = 1;
  int log2_rows_per_block = 0;
  int log2_threads_per_row = 0;
  // If this is set, consecutive threads take consecutive rows, and otherwise consecutive vectors of
  // one row. The planner picks the order that coalesces.
  bool rows_fastest = false;
  // Selects the variant of ReductionKernel with the fewest registers. It takes one input, in
  // vectors across rows that have one axis and one split.
  bool low_register = false;

  // If this is set, every step moves a thread by the same distance, so it needs no division. The
  // strides of `step` give that distance in x and y, and its extent gives it along the innermost
  // axis.
  bool constant_stride = false;
  Axis step;
  // A row with two axes has a `step` even without a constant stride. When the coordinate on the
  // inner axis reaches `wrap_extent`, the kernel subtracts that and adds `wrap_stride` to x's
  // offset.
  uint32_t wrap_extent = UINT32_MAX;
  int64_t wrap_stride = 0;

  int splits = 1;
  Exchange exchange = Exchange::kNone;
  // If this is set, consecutive blocks take the splits of one row, and otherwise the same split of
  // consecutive groups of rows.
  bool splits_fastest = true;
  // This is the number of splits or of row groups, whichever varies fastest with blockIdx.x.
  device::Divisor fastest_block_extent;
  // A thread takes at most this many steps.
  int64_t steps = 0;
  // The tile in shared memory holds this many steps. Any others are read from global memory twice.
  int tile_steps = 0;
  int tile_bytes = 0;

  // A block has a slot for the statistics of each of its rows. It needs `reduce_bytes` of shared
  // memory to reduce them, or none if shuffles are enough.
  int slots = 0;
  int reduce_bytes = 0;

  // The workspace holds the statistics of every split.
  int64_t workspace_bytes = 0;

  int64_t row_groups() const { return CeilDiv(rows, rows_per_block); }
  int64_t blocks() const { return row_groups() * splits; }
  int shared_bytes() const { return reduce_bytes + tile_bytes; }
};

Plan MakePlan(const Request& request, const LaunchTarget& target);

// Refuses what is too large for the kernels' counters.
LaunchStatus CheckLimits(const Plan& plan);

// Refuses a workspace that has fewer than `needed` bytes, or is not aligned to a vector.
LaunchStatus CheckWorkspace(int64_t needed, const void* workspace, int64_t workspace_bytes);

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_PLAN_H_
