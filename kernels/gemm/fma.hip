#include "kernelgate/kernels/gemm/fma_loop.h"
#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/launchers.h"

namespace kernelgate::kernels::gemm {

LaunchStatus LaunchFma(const Plan& plan, const Job& job, Stream stream) {
  if (plan.multiplied == kF64) {
    return LaunchLoop<FmaLoop<double, MatrixSource>>(job, plan.blocks, stream);
  }
  return job.first.a_window.used
             ? LaunchLoop<FmaLoop<float, WindowSource>>(job, plan.blocks, stream)
             : LaunchLoop<FmaLoop<float, MatrixSource>>(job, plan.blocks, stream);
}

}  // namespace kernelgate::kernels::gemm
