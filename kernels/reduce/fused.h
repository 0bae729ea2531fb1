// Fuses a reduction with element-wise work before and after it.
#ifndef KERNELGATE_KERNELS_REDUCE_FUSED_H_
#define KERNELGATE_KERNELS_REDUCE_FUSED_H_

#include "kernelgate/kernels/reduce/reduce.h"

namespace kernelgate::kernels {

// With kSum, y = scale * tanh(sum(x + shift)). With kMin, y is the minimum of scale * tanh(log(x +
// shift)), the scale must be positive, and the index is required. The type is f32 or f16, and the
// workspace is that of Reduce().
LaunchStatus FusedReduce(const ReduceArgs& args, float shift, float scale, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_REDUCE_FUSED_H_
