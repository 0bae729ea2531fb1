// Answers two questions about one spatial axis: which pixels a window covers, and which windows
// cover a pixel.
#ifndef KERNELGATE_KERNELS_WINDOW_AXIS_H_
#define KERNELGATE_KERNELS_WINDOW_AXIS_H_

#include <cstdint>
#include <numeric>

#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/runtime/host_device.h"
#include "kernelgate/runtime/kernel/divisor.h"

namespace kernelgate::kernels::window {

using device::Divisor;

// The range has `count` pixels, a dilation apart. None of them is in the padding.
struct PixelRange {
  int first_pixel;
  int count;
};

// The range has `count` windows. From each to the next, the window's index falls by window_step and
// the tap's rises by tap_step.
struct WindowRange {
  int first_window;
  int first_tap;
  int count;
};

struct Axis {
  int pixels = 1;
  int windows = 1;
  int taps = 1;
  int pad = 0;
  Divisor stride;
  Divisor dilation;
  Divisor window_step;
  Divisor tap_step;

  Axis() = default;
  explicit Axis(const WindowAxis& axis)
      : pixels(static_cast<int>(axis.pixels)),
        windows(static_cast<int>(axis.Windows())),
        taps(static_cast<int>(axis.taps)),
        pad(static_cast<int>(axis.pad_before)),
        stride(axis.stride),
        dilation(axis.dilation),
        window_step(axis.dilation / std::gcd(axis.stride, axis.dilation)),
        tap_step(axis.stride / std::gcd(axis.stride, axis.dilation)) {}

  KERNELGATE_HOST_DEVICE int Pixel(uint32_t window, uint32_t tap) const {
    return static_cast<int>(window * stride.value() + tap * dilation.value()) - pad;
  }

  KERNELGATE_HOST_DEVICE PixelRange PixelsOf(uint32_t window) const {
    const int start = Pixel(window, 0);
    if (dilation.value() == 1) {
      const int first = start > 0 ? start : 0;
      const int end = Min(start + taps, pixels);
      return {first, end > first ? end - first : 0};
    }
    const int first = StepsToPass(-start, dilation);
    const int end = Min(taps, StepsToPass(pixels - start, dilation));
    return {Pixel(window, first), end > first ? end - first : 0};
  }

  KERNELGATE_HOST_DEVICE WindowRange WindowsOver(uint32_t pixel) const {
    int left = static_cast<int>(pixel) + pad;
    if (dilation.value() == 1) {
      const int last = Min(static_cast<int>(stride.Quotient(left)), windows - 1);
      const int first = StepsToPass(left - taps + 1, stride);
      return {last, left - last * static_cast<int>(stride.value()), last - first + 1};
    }
    // What is left of the padded position after the tap must be a whole number of strides.
    int tap = 0;
    for (; tap < taps && left >= 0 && stride.Remainder(left) != 0; ++tap) {
      left -= static_cast<int>(dilation.value());
    }
    if (tap >= taps || left < 0) return {0, 0, 0};
    const int window = static_cast<int>(stride.Quotient(left));
    const int first = StepsToPass(window - (windows - 1), window_step);
    const int end = 1 + Min(static_cast<int>(window_step.Quotient(window)),
                            static_cast<int>(tap_step.Quotient(taps - 1 - tap)));
    if (end <= first) return {0, 0, 0};
    return {window - first * static_cast<int>(window_step.value()),
            tap + first * static_cast<int>(tap_step.value()), end - first};
  }

 private:
  static KERNELGATE_HOST_DEVICE int Min(int a, int b) { return a < b ? a : b; }
  static KERNELGATE_HOST_DEVICE int StepsToPass(int distance, const Divisor& step) {
    return static_cast<int>(step.Quotient((distance > 0 ? distance : 0) + step.value() - 1));
  }
};

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_AXIS_H_
