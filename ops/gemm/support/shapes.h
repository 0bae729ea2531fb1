// These are the shapes of Composable Kernel's (CK's) performance suite, written as case parameters.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_SHAPES_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_SHAPES_H_

#include <string>
#include <vector>

namespace kernelgate::ops {

using Shapes = std::vector<std::string>;

// These 30 are sized for chips of 120, 104 and 110 compute units, or are cubes with padded rows.
Shapes CkGemmShapes();
// These six of CkGemmShapes() are sized for 110 compute units.
Shapes CkShapesFor110Cus();
// These are twelve of the smaller CkGemmShapes().
Shapes CkSmallGemmShapes();
// Without `batched`, each shape is a single matrix.
Shapes CkBatchedShapes(bool batched = true);
Shapes CkBatchedShapesAndCubes();
Shapes CkBilinearShapes();
Shapes CkMixedTypeShapes();
Shapes CkOnnxShapes();
// These two list the sizes of the groups of a grouped GEMM.
Shapes CkGroupedShapes();
Shapes CkFixedNkShapes();

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_SHAPES_H_
