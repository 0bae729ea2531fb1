#include "kernelgate/kernels/rows/geometry.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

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

}  // namespace kernelgate::kernels::rows
