#include "kernelgate/kernels/gemm/atom_dispatch.h"
#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/kernels/gemm/pipelined_mainloop.h"

namespace kernelgate::kernels::gemm {

LaunchStatus LaunchPipelinedIm2col(const Plan& plan, const KernelParams& params, Stream stream) {
  return WithAtom(plan.mma_type, [&]<class Atom>(Atom) {
    return LaunchGemmKernel<PipelinedMainloop<Atom, Im2colIterator, 64>>(params, plan.blocks,
                                                                         stream);
  });
}

}  // namespace kernelgate::kernels::gemm
