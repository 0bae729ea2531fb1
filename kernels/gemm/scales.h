// This finds the f32 block scales of 8-bit float operands.
#ifndef KERNELGATE_KERNELS_GEMM_SCALES_H_
#define KERNELGATE_KERNELS_GEMM_SCALES_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::gemm {

// A position past the operand's end gets the last one's scale.
KERNELGATE_DEVICE const float* FindScale(const Problem& problem, Side side, int batch, int position,
                                         int k) {
  const GemmScales& scales = problem.operand(side).scales;
  const int block =
      ClampCount(position, problem.extent(side) - 1) / static_cast<int>(scales.block_mn);
  return static_cast<const float*>(scales.data) + batch * scales.batch_stride +
         block * scales.mn_stride + k / kFloat8ScaleK * scales.k_stride;
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_SCALES_H_
