// Reductions with element-wise work before and after them, in the same pass.
#ifndef KERNELGATE_KERNELS_REDUCE_FUSED_H_
#define KERNELGATE_KERNELS_REDUCE_FUSED_H_

#include "kernelgate/kernels/reduce/reduce.h"

namespace kernelgate::kernels {

// With kSum, y = scale * tanh(sum(x + shift)). With kMin, y and the index, which is needed, are
// those of the least scale * tanh(log(x + shift)), for a positive scale. The type is f32 or f16,
// and the workspace is that of Reduce().
LaunchStatus FusedReduce(const ReduceArgs& args, float shift, float scale, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_REDUCE_FUSED_H_
