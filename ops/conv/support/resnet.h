// These are the convolutions of ResNet-50 without its four projection shortcuts, written as case
// parameters.
#ifndef KERNELGATE_OPS_CONV_SUPPORT_RESNET_H_
#define KERNELGATE_OPS_CONV_SUPPORT_RESNET_H_

#include "kernelgate/ops/gemm/support/shapes.h"

namespace kernelgate::ops {

// Returns the 20 distinct layers, which the network's 49 repeat.
Shapes ResNet50Layers();
Shapes FiveResNet50Layers();
// Returns the layers that end a bottleneck block, and so add a residual.
Shapes ResidualLayers();

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_CONV_SUPPORT_RESNET_H_
