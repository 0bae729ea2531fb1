// Computes products and convolutions that are too small to fill a GEMM tile, without shared memory.
// A few lanes share each sum, which keeps the latency short even for one image.
#ifndef KERNELGATE_KERNELS_LAYERS_DIRECT_H_
#define KERNELGATE_KERNELS_LAYERS_DIRECT_H_

#include <cstdint>

#include "kernelgate/kernels/layers/epilogue.h"
#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::layers {

// y[m][n] = epilogue(x[m][k] w[n][k]), all packed.
struct DenseArgs {
  DType type = kF32;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  const void* x = nullptr;
  const void* w = nullptr;
  void* y = nullptr;
  Epilogue epilogue = {};
};
LaunchStatus Dense(const DenseArgs& args, Stream stream);

// The filter is square. y is packed as [image][row][column][filter], and w as
// [tap][tap][channel][filter].
struct DirectConvArgs {
  DType type = kF32;
  int images = 0;
  int height = 0;
  int width = 0;
  // If this is set, each filter reads only its own channel, and `channels` is 1.
  bool depthwise = false;
  int channels = 0;
  int filters = 0;
  int taps = 1;
  int stride = 1;
  int pad = 0;
  const void* x = nullptr;
  // The strides are those of the image, row, column and channel.
  int64_t x_strides[4] = {};
  const void* w = nullptr;
  void* y = nullptr;
  Epilogue epilogue = {};

  int Outputs(int inputs) const {
    return inputs + 2 * pad < taps ? 0 : (inputs + 2 * pad - taps) / stride + 1;
  }
};
LaunchStatus DirectConv(const DirectConvArgs& args, Stream stream);

}  // namespace kernelgate::kernels::layers

#endif  // KERNELGATE_KERNELS_LAYERS_DIRECT_H_
