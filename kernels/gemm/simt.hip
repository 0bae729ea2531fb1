#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/kernels/gemm/simt_mainloop.h"

namespace kernelgate::kernels::gemm {

LaunchStatus LaunchSimt(const Plan& plan, const KernelParams& params, Stream stream) {
  if (plan.mma_type == kF64) {
    return LaunchGemmKernel<SimtMainloop<double, MatrixIterator>>(params, plan.blocks, stream);
  }
  return params.first.a_im2col.used
             ? LaunchGemmKernel<SimtMainloop<float, Im2colIterator>>(params, plan.blocks, stream)
             : LaunchGemmKernel<SimtMainloop<float, MatrixIterator>>(params, plan.blocks, stream);
}

}  // namespace kernelgate::kernels::gemm
