// The shapes of Composable Kernel's performance suite, as the words of cases.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_SHAPES_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_SHAPES_H_

#include <string>
#include <vector>

namespace kernelgate::ops {

using Shapes = std::vector<std::string>;

// Sized for chips of 120, 104 and 110 compute units, and then cubes with padded rows.
Shapes G30();
// Those for 110.
Shapes D6();
// The smallest of G30.
Shapes SK12();
// Without `batched`, one matrix of each.
Shapes B4(bool batched = true);
Shapes B16();
Shapes BIL20();
Shapes MIX27();
Shapes ONNX16();
// Groups.
Shapes GR4();
Shapes NK4();

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_SHAPES_H_
