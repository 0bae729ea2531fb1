// Defines the layers of small networks for images. Images are [image][row][column][channel].
#ifndef KERNELGATE_OPS_MODELS_SUPPORT_VISION_H_
#define KERNELGATE_OPS_MODELS_SUPPORT_VISION_H_

#include <cstdint>
#include <optional>
#include <string>

#include "kernelgate/kernels/layers/epilogue.h"
#include "kernelgate/ops/models/support/net.h"

namespace kernelgate::models {

using kernels::layers::Activation;

// These steps follow a layer's sums, in this order. In a net that is not fused, each is a layer.
struct Epilogue {
  bool bias = false;
  bool batch_norm = false;
  Activation activation = Activation::kNone;
  std::optional<Tensor> residual = {};
};

// The product runs over the last axis. For an image, that is a convolution with a 1 x 1 filter.
Tensor Dense(Net& net, const std::string& name, const Tensor& x, int64_t features,
             const Epilogue& epilogue);

struct Filter {
  // A count of 0 makes the convolution depthwise.
  int64_t count;
  int taps;
  int stride = 1;
  int pad = 0;
};
Tensor Conv(Net& net, const std::string& name, const Tensor& x, Filter filter,
            const Epilogue& epilogue);

// The windows are 2 x 2, and do not overlap.
Tensor MaxPool(Net& net, const std::string& name, const Tensor& x);
// Gives [image][channel].
Tensor MeanPool(Net& net, const std::string& name, const Tensor& x);
// Multiplies by a factor for each image and channel.
Tensor Gate(Net& net, const std::string& name, const Tensor& x, const Tensor& factors);

// Declares an input in PyTorch's NCHW layout.
Tensor PlanarImages(Problem& q, DType type, int64_t images, int64_t side, int64_t channels);

}  // namespace kernelgate::models

#endif  // KERNELGATE_OPS_MODELS_SUPPORT_VISION_H_
