// Describes an input x and an output y as rows. A row is all the elements that share one set of
// statistics, however they lie in memory.

#ifndef KERNELGATE_KERNELS_ROWS_GEOMETRY_H_
#define KERNELGATE_KERNELS_ROWS_GEOMETRY_H_

#include <cstdint>

#include "kernelgate/kernels/rows/reduction_shape.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::rows {

inline constexpr int kMaxRank = kMaxReductionRank;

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

// Returns the same pairs of offsets with the fewest axes, sorted by y's strides.
Axes Merged(const Axes& axes);

// Returns whether each of y's strides steps over all the smaller ones, so that no address is
// written twice.
bool OutputIsDistinct(const Axes& axes);

struct Geometry {
  // The invariant axes, as Composable Kernel calls them, lead from one row to the next.
  Axes invariant;
  // The reduced axes run within a row.
  Axes reduced;

  bool IsEmpty() const { return invariant.Count() == 0 || reduced.Count() == 0; }
};

LaunchStatus CheckReductionShape(const ReductionShape& shape);

// Returns the geometry of a checked shape whose x and y are both packed. Rows, and the elements of
// a row, are numbered in row-major order.
Geometry GeometryOf(const ReductionShape& shape);

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_GEOMETRY_H_
