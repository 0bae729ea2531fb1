// The convolutions of ResNet-50, without its four projection shortcuts, as the words of cases.
#ifndef KERNELGATE_OPS_CONV_SUPPORT_RESNET_H_
#define KERNELGATE_OPS_CONV_SUPPORT_RESNET_H_

#include "kernelgate/ops/gemm/support/shapes.h"

namespace kernelgate::ops {

// Each of the 20 different layers. The 49 of the network repeat them.
Shapes R20();
// Five of them.
Shapes R5();
// Those that end a block, and so add a residual.
Shapes ResidualLayers();

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_CONV_SUPPORT_RESNET_H_
