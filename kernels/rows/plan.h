// How rows are shared out among blocks and threads. Plain C++.
//
// A block takes `lines` rows, with a team of threads for each. A long row is cut into parts, one to
// a block. A team's members take turns along their part, a vector at a time, for `steps` steps.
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
// For a thread of Work::kReduceWhole, which loads them all at once.
inline constexpr int kWholeSteps = 10;

// What one access by a thread holds.
enum class Packing {
  kElement,
  // kVectorBytes of one row.
  kAlongRow,
  // One element from each of several rows that are neighbours in memory.
  kAcrossRows,
};

// Of a kernel that only reduces, on one compute unit.
constexpr int ReducingBlocks(Packing packing) { return packing == Packing::kElement ? 3 : 2; }
// The same for a lean plan.
inline constexpr int kLeanBlocks = 4;

// How the parts of a row learn each other's statistics.
enum class Exchange {
  // There is one part, or there are no statistics.
  kNone,
  kCluster,
  kWorkspace,
};

enum class Work {
  // Take each row's statistics, then map its elements.
  kNormalize,
  kMap,
  kReduce,
  // Reduce, with each row in one part.
  kReduceWhole,
};

struct Request {
  // Not empty.
  Geometry geometry;
  Work work = Work::kNormalize;
  int element_bytes = 0;
  // Tensors that are read together, with x's strides.
  int inputs = 1;
  int statistics_bytes = 0;
  int scale_bytes = 0;
  // Whether vectors may be used: at the least, every pointer is a multiple of kVectorBytes.
  bool aligned = false;
  // Whether the op can take vectors across rows.
  bool across = true;
};

// Axes, ready for a kernel to find a position in.
struct Locator {
  Axes axes;
  device::Divisor extents[kMaxRank];
};

struct Plan {
  Packing packing = Packing::kElement;
  int vector_bytes = 0;
  // In vectors: the packed axis has a smaller extent and larger strides.
  Locator kept;
  Locator reduced;
  int64_t rows = 0;
  int64_t length = 0;

  // Their product is kThreads.
  int lines = 1;
  int team = 1;
  int log2_lines = 0;
  int log2_team = 0;
  // Whether neighbouring threads take neighbouring rows, and not neighbouring places in one row.
  bool lines_first = false;
  // Whether it is for the reducing kernel with the fewest registers: one tensor, in vectors across
  // rows that have one axis and one part.
  bool lean = false;

  // Whether all of a member's steps are the same distance, in each tensor and along the row's
  // innermost axis. Those are `step`'s strides and its extent.
  bool straight = false;
  Axis step;
  // A row with two axes that is not straight has a `step` too. Once the place on its inner axis
  // reaches `lap`, that is taken off, and `lap_stride` is added to the offset in x.
  uint32_t lap = UINT32_MAX;
  int64_t lap_stride = 0;

  int parts = 1;
  Exchange exchange = Exchange::kNone;
  // Whether neighbouring blocks take the parts of one row, and not the same part of other rows.
  bool parts_first = true;
  // The parts or the groups of rows, whichever come first.
  device::Divisor first_blocks;
  int64_t steps = 0;
  // The steps that shared memory holds. Those that it cannot hold are read twice.
  int window = 0;
  int window_bytes = 0;

  // The sets of statistics in a block, and the bytes of shared memory used to merge them.
  int slots = 0;
  int merge_bytes = 0;

  // The statistics of every part.
  int64_t workspace_bytes = 0;

  int64_t groups() const { return CeilDiv(rows, lines); }
  int64_t blocks() const { return groups() * parts; }
  int shared_bytes() const { return merge_bytes + window_bytes; }
};

Plan MakePlan(const Request& request, const LaunchTarget& target);

// Refuses what is too large for the kernels' counters.
LaunchStatus CheckLimits(const Plan& plan);

// Refuses a workspace that is not `needed` bytes, aligned to a vector.
LaunchStatus CheckWorkspace(int64_t needed, const void* workspace, int64_t workspace_bytes);

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_PLAN_H_
