// A channels-last or channels-first tensor seen as a matrix, which is how a convolution becomes a
// GEMM with nothing copied. Plain C++.
#ifndef KERNELGATE_KERNELS_GEMM_WINDOW_H_
#define KERNELGATE_KERNELS_GEMM_WINDOW_H_

#include <cstdint>

#include "kernelgate/runtime/host_device.h"
#include "kernelgate/runtime/kernel/divisor.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kWindowAxes = 3;

// Counts through an outer index, and within it three axes, the last fastest.
struct Counter {
  struct Digits {
    int outer;
    int inner[kWindowAxes];
  };

  device::Divisor sizes[kWindowAxes] = {};

  KERNELGATE_HOST_DEVICE Digits Split(uint32_t number) const {
    Digits digits;
    digits.inner[2] = static_cast<int>(sizes[2].DivMod(number));
    digits.inner[1] = static_cast<int>(sizes[1].DivMod(number));
    digits.inner[0] = static_cast<int>(sizes[0].DivMod(number));
    digits.outer = static_cast<int>(number);
    return digits;
  }
};

// Rows that stand for the pixels of several images. Strides are in elements.
struct Pixels {
  bool used = false;
  Counter rows = {};
  int64_t image_stride = 0;
  int64_t axis_strides[kWindowAxes] = {};

  KERNELGATE_HOST_DEVICE int64_t Offset(int image, const int (&position)[kWindowAxes]) const {
    return image * image_stride + position[0] * axis_strides[0] + position[1] * axis_strides[1] +
           position[2] * axis_strides[2];
  }
};

// Row (image, p0, p1, p2) and column (t0, t1, t2, channel) hold that image's channel at
// origin + p * step + t * dilation on each axis, or zero if that is outside the extents.
struct Window : Pixels {
  // Its outer digit is t0, and its last the channel.
  Counter columns = {};
  int origin[kWindowAxes] = {};
  int step[kWindowAxes] = {1, 1, 1};
  int taps[kWindowAxes] = {1, 1, 1};
  int dilation[kWindowAxes] = {};
  int extents[kWindowAxes] = {1, 1, 1};
  int64_t channel_stride = 1;

  KERNELGATE_HOST_DEVICE int channels() const {
    return static_cast<int>(columns.sizes[kWindowAxes - 1].value());
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_WINDOW_H_
