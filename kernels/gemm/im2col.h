// An im2col view presents a tensor of images as a matrix without copying it. This turns a
// convolution into an implicit GEMM.
#ifndef KERNELGATE_KERNELS_GEMM_IM2COL_H_
#define KERNELGATE_KERNELS_GEMM_IM2COL_H_

#include <cstdint>

#include "kernelgate/runtime/host_device.h"
#include "kernelgate/runtime/kernel/divisor.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kSpatialAxes = 3;

// Splits a flat index into an outer index and three inner ones, of which the last varies fastest.
struct IndexDecoder {
  struct Indices {
    int outer;
    int inner[kSpatialAxes];
  };

  device::Divisor sizes[kSpatialAxes] = {};

  KERNELGATE_HOST_DEVICE Indices Decode(uint32_t index) const {
    Indices indices;
    indices.inner[2] = static_cast<int>(sizes[2].DivMod(index));
    indices.inner[1] = static_cast<int>(sizes[1].DivMod(index));
    indices.inner[0] = static_cast<int>(sizes[0].DivMod(index));
    indices.outer = static_cast<int>(index);
    return indices;
  }
};

// This places the rows of a matrix at the pixels of several images. Strides are in elements.
struct PixelLayout {
  bool used = false;
  IndexDecoder rows = {};
  int64_t image_stride = 0;
  int64_t axis_strides[kSpatialAxes] = {};

  KERNELGATE_HOST_DEVICE int64_t Offset(int image, const int (&position)[kSpatialAxes]) const {
    return image * image_stride + position[0] * axis_strides[0] + position[1] * axis_strides[1] +
           position[2] * axis_strides[2];
  }
};

// Row (image, p0, p1, p2) is an output pixel, and column (t0, t1, t2, channel) is a filter tap and
// a channel. The element there is the input at origin + p * traversal_stride + t * dilation on each
// axis, or zero if that lies outside the extents.
struct Im2col : PixelLayout {
  // The outer index of a column is t0, and the last inner one is the channel.
  IndexDecoder columns = {};
  int origin[kSpatialAxes] = {};
  int traversal_strides[kSpatialAxes] = {1, 1, 1};
  int taps[kSpatialAxes] = {1, 1, 1};
  int dilation[kSpatialAxes] = {};
  int extents[kSpatialAxes] = {1, 1, 1};
  int64_t channel_stride = 1;

  KERNELGATE_HOST_DEVICE int channels() const {
    return static_cast<int>(columns.sizes[kSpatialAxes - 1].value());
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_IM2COL_H_
