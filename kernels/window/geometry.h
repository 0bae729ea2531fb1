// Describes a window that slides over a batch of packed, channels-last images.
#ifndef KERNELGATE_KERNELS_WINDOW_GEOMETRY_H_
#define KERNELGATE_KERNELS_WINDOW_GEOMETRY_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// A tap is one position of the window. Tap t of window o lies on pixel o * stride + t * dilation -
// pad_before.
struct WindowAxis {
  int64_t pixels = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  int64_t Span() const { return (taps - 1) * dilation + 1; }
  // Counts the windows that fit wholly in the padded image.
  int64_t Windows() const { return (pad_before + pixels + pad_after - Span()) / stride + 1; }
};

inline constexpr int kWindowAxes = 3;

struct WindowGeometry {
  int64_t images = 0;
  int64_t channels = 0;
  // The axes are depth, height and width. With fewer dimensions, the first keep their defaults.
  WindowAxis axes[kWindowAxes];

  // These count the pixels and windows of one image, and the taps of one window.
  int64_t Pixels() const { return axes[0].pixels * axes[1].pixels * axes[2].pixels; }
  int64_t Windows() const { return axes[0].Windows() * axes[1].Windows() * axes[2].Windows(); }
  int64_t Taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
  // Returns whether the problem is two-dimensional: its depth is one pixel, without padding.
  bool IsFlat() const { return axes[0].pad_before + axes[0].pixels + axes[0].pad_after == 1; }
};

// The methods above are safe once this has passed. A batch may be of any size, but positions
// within one image are 32 bits wide.
LaunchStatus CheckWindows(const WindowGeometry& geometry);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_WINDOW_GEOMETRY_H_
