#include "kernelgate/kernels/rows/geometry.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::rows {

int64_t Axes::Count() const {
  int64_t count = 1;
  for (const Axis& axis : std::span(axes, rank)) count *= axis.extent;
  return count;
}

Axes Merged(const Axes& axes) {
  std::vector<Axis> sorted(axes.axes, axes.axes + axes.rank);
  std::ranges::sort(sorted, {}, &Axis::y_stride);
  Axes merged;
  for (const Axis& axis : sorted) {
    if (axis.extent == 1) continue;
    Axis& inner = merged.axes[std::max(merged.rank - 1, 0)];
    if (merged.rank > 0 && axis.x_stride == inner.extent * inner.x_stride &&
        axis.y_stride == inner.extent * inner.y_stride) {
      inner.extent *= axis.extent;
    } else {
      merged.Append(axis);
    }
  }
  return merged;
}

bool OutputIsDistinct(const Axes& axes) {
  const Axes merged = Merged(axes);
  int64_t last_offset = 0;
  for (const Axis& axis : std::span(merged.axes, merged.rank)) {
    if (axis.y_stride <= last_offset) return false;
    last_offset += (axis.extent - 1) * axis.y_stride;
  }
  return true;
}

LaunchStatus CheckReductionShape(const ReductionShape& shape) {
  if (shape.rank < 1 || shape.rank > kMaxRank) {
    return LaunchStatus::InvalidArgument("the rank must be from 1 to 6");
  }
  if (shape.axes == 0 || shape.axes >> shape.rank != 0) {
    return LaunchStatus::InvalidArgument("axes must name one or more of the tensor's axes");
  }
  int64_t count = 1;
  for (const int64_t extent : std::span(shape.extents, shape.rank)) {
    if (extent < 0) return LaunchStatus::InvalidArgument("extents must not be negative");
    if (!ProductFits(count, extent)) {
      return LaunchStatus::InvalidArgument("the tensor spans more than 2^48 elements");
    }
    count *= std::max<int64_t>(extent, 1);
  }
  return LaunchStatus::Ok();
}

Geometry GeometryOf(const ReductionShape& shape) {
  Geometry given;
  int64_t stride = 1;
  for (int i = shape.rank - 1; i >= 0; --i) {
    Axes& axes = (shape.axes >> i & 1) != 0 ? given.reduced : given.invariant;
    axes.Append({shape.extents[i], stride, stride});
    stride *= std::max<int64_t>(shape.extents[i], 1);
  }
  return {Merged(given.invariant), Merged(given.reduced)};
}

}  // namespace kernelgate::kernels::rows
