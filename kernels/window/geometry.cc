#include "kernelgate/kernels/window/geometry.h"

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels {
namespace {

// With this limit, the sum of two lengths still fits an int.
constexpr int64_t kMaxLength = (int64_t{1} << 30) - 1;

LaunchStatus CheckAxis(const WindowAxis& axis) {
  if (std::min({axis.pixels, axis.taps, axis.stride, axis.dilation}) < 1) {
    return LaunchStatus::InvalidArgument(
        "window: an image's extents, the window, the stride and the dilation must be 1 or more");
  }
  if (axis.pad_before < 0 || axis.pad_after < 0) {
    return LaunchStatus::InvalidArgument("window: padding must not be negative");
  }
  if (std::max({axis.pixels, axis.taps, axis.stride, axis.dilation, axis.pad_before,
                axis.pad_after}) > kMaxLength ||
      axis.pad_before + axis.pixels + axis.pad_after > kMaxLength) {
    return LaunchStatus::Unsupported(
        "window: a padded extent, the window, the stride or the dilation is 2^30 or more");
  }
  if (axis.Span() > axis.pad_before + axis.pixels + axis.pad_after) {
    return LaunchStatus::InvalidArgument("window: the window is larger than the padded image");
  }
  return LaunchStatus::Ok();
}

}  // namespace

LaunchStatus CheckWindows(const WindowGeometry& geometry) {
  if (geometry.images < 0 || geometry.channels < 0) {
    return LaunchStatus::InvalidArgument("window: images and channels must not be negative");
  }
  int64_t padded_pixels = 1;
  for (const WindowAxis& axis : geometry.axes) {
    if (const LaunchStatus status = CheckAxis(axis); !status.ok()) return status;
    padded_pixels *= axis.pad_before + axis.pixels + axis.pad_after;
    if (padded_pixels > INT32_MAX) {
      return LaunchStatus::Unsupported("window: one padded image has 2^31 pixels or more");
    }
  }
  if (!ProductFits(geometry.images, geometry.channels) ||
      !ProductFits(geometry.images * geometry.channels, padded_pixels)) {
    return LaunchStatus::InvalidArgument("window: the padded batch has more than 2^48 elements");
  }
  return LaunchStatus::Ok();
}

}  // namespace kernelgate::kernels
