// How rows are shared out among blocks and threads. Plain C++.
//
// A block takes `lines` rows, with a team of threads for each. A long row is cut into parts, one to
// a block. A team's members take turns along their part, a packet at a time, for `steps` steps.

#ifndef KERNELGATE_KERNELS_ROWS_PLAN_H_
#define KERNELGATE_KERNELS_ROWS_PLAN_H_

#include <cstdint>

#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::rows {

inline constexpr int kPacketBytes = 16;
inline constexpr int kThreads = 256;

// What one access by a thread holds.
enum class Packing {
  kElement,
  // kPacketBytes of one row.
  kAlongRow,
  // One element from each of several rows that are neighbours in memory.
  kAcrossRows,
};

// How the parts of a row learn each other's statistics.
enum class Exchange {
  // There is one part.
  kNone,
  kCluster,
  // One launch writes them, and a second reads them.
  kWorkspace,
};

struct Request {
  // Not empty.
  Geometry geometry;
  int element_bytes = 0;
  int statistics_bytes = 0;
  // Whether every pointer is a multiple of kPacketBytes.
  bool aligned = false;
  bool may_use_workspace = false;
};

struct Plan {
  Packing packing = Packing::kElement;
  int packet_bytes = 0;
  // In packets: the packed axis has a smaller extent and larger strides.
  Geometry geometry;
  int64_t rows = 0;
  int64_t length = 0;

  // Their product is kThreads.
  int lines = 1;
  int team = 1;
  // Whether neighbouring threads take neighbouring rows, and not neighbouring places in one row.
  bool lines_first = false;

  int parts = 1;
  Exchange exchange = Exchange::kNone;
  int64_t steps = 0;
  // The steps that shared memory holds. Those of x that it cannot hold are read twice.
  int window = 0;

  // The sets of statistics in a block, and the bytes of shared memory used to merge them.
  int slots = 0;
  int merge_bytes = 0;

  int64_t workspace_bytes = 0;

  int64_t blocks() const { return CeilDiv(rows, lines) * parts; }
  int shared_bytes() const { return merge_bytes + window * kThreads * packet_bytes; }
};

Plan MakePlan(const Request& request, const LaunchTarget& target);

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_PLAN_H_
