// Describes the groups of a group norm as rows.
#ifndef KERNELGATE_KERNELS_NORM_GROUPS_H_
#define KERNELGATE_KERNELS_NORM_GROUPS_H_

#include <cstdint>

#include "kernelgate/kernels/norm/groupnorm.h"
#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"

namespace kernelgate::kernels {

inline LaunchStatus CheckGroupShape(const GroupShape& shape) {
  int64_t count = 1;
  for (const int64_t extent : {shape.images, shape.pixels, shape.groups, shape.channels}) {
    if (extent < 0) return LaunchStatus::InvalidArgument("norm: extents must not be negative");
    if (!ProductFits(count, extent)) {
      return LaunchStatus::InvalidArgument("norm: x spans more than 2^48 elements");
    }
    count *= extent > 0 ? extent : 1;
  }
  if (shape.images * shape.groups > device::Divisor::kMax ||
      shape.images * shape.pixels > device::Divisor::kMax ||
      shape.groups * shape.channels > device::Divisor::kMax) {
    return LaunchStatus::Unsupported("norm: there are 2^31 or more groups, pixels or channels");
  }
  return LaunchStatus::Ok();
}

// The axes stay unmerged: a row's innermost axis is the one that gamma runs along.
inline rows::Geometry GeometryOf(const GroupShape& shape) {
  const auto axis = [](int64_t extent, int64_t stride) {
    return rows::Axis{extent, stride, stride};
  };
  const int64_t pixel = shape.groups * shape.channels;
  rows::Geometry geometry;
  if (shape.groups != 1) geometry.invariant.Append(axis(shape.groups, shape.channels));
  geometry.invariant.Append(axis(shape.images, shape.pixels * pixel));
  geometry.reduced.Append(axis(shape.channels, 1));
  if (shape.pixels != 1) geometry.reduced.Append(axis(shape.pixels, pixel));
  return geometry;
}

// Finds a row's part of gamma and beta.
struct GroupWeights {
  device::Divisor groups;
  uint32_t channels = 0;

  // The shape must not be empty.
  static GroupWeights Of(const GroupShape& shape) {
    return {device::Divisor(shape.groups), static_cast<uint32_t>(shape.channels)};
  }

  // With one group the offset is always 0, so neither the row nor the length need fit 32 bits.
  KERNELGATE_HOST_DEVICE uint32_t Offset(int64_t row) const {
    return groups.Remainder(static_cast<uint32_t>(row)) * channels;
  }
};

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_NORM_GROUPS_H_
