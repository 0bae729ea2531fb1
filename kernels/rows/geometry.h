// An input x and an output y, seen as rows. A row is all the elements that share one set of
// statistics, however they lie in memory. Plain C++.

#ifndef KERNELGATE_KERNELS_ROWS_GEOMETRY_H_
#define KERNELGATE_KERNELS_ROWS_GEOMETRY_H_

#include <cstdint>

#include "kernelgate/kernels/rows/split.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::rows {

inline constexpr int kMaxRank = kMaxSplitRank;

// Strides are in elements.
struct Axis {
  int64_t extent = 1;
  int64_t x_stride = 0;
  int64_t y_stride = 0;

  bool operator==(const Axis&) const = default;
};

// The innermost axis is first. With a rank of 0 there is one position, and axes[0] describes it.
struct Axes {
  int rank = 0;
  Axis axes[kMaxRank];

  void Append(const Axis& axis) { axes[rank++] = axis; }
  int64_t Count() const;
};

// The same pairs of offsets with the fewest axes, in the order of y's strides.
Axes Merged(const Axes& axes);

// Whether each of y's strides steps over all of the smaller ones, so that no address is used twice.
bool OutputIsDistinct(const Axes& axes);

struct Geometry {
  // From row to row.
  Axes kept;
  // Within a row.
  Axes reduced;

  bool IsEmpty() const { return kept.Count() == 0 || reduced.Count() == 0; }
};

LaunchStatus CheckSplit(const SplitShape& shape);

// Of a shape that passes that check, with x and y both packed. Rows, and the places in a row, are
// numbered in row-major order.
Geometry GeometryOf(const SplitShape& shape);

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_GEOMETRY_H_
