#include "kernelgate/kernels/gemm/atom_dispatch.h"
#include "kernelgate/kernels/gemm/block_scaled_mainloop.h"
#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/kernels/gemm/pipelined_mainloop.h"

namespace kernelgate::kernels::gemm {

LaunchStatus LaunchPipelined(const Plan& plan, const KernelParams& params, Stream stream) {
  if (HasFloat8Scales(params.first)) {
    const auto launch = [&]<class Atom>(Atom) {
      return LaunchGemmKernel<BlockScaledMainloop<PipelinedMainloop<Atom, MatrixIterator, 64>>>(
          params, plan.blocks, stream);
    };
    return plan.mma_type == kF8Fnuz ? WithAtomOf<device::Fnuz8>(launch)
                                    : WithAtomOf<device::Half>(launch);
  }
  if (plan.mma_type == kF64) {
    return WithAtomOf<double>([&]<class Atom>(Atom) {
      return LaunchGemmKernel<PipelinedMainloop<Atom, MatrixIterator, 64>>(params, plan.blocks,
                                                                           stream);
    });
  }
  return WithAtom(plan.mma_type, [&]<class Atom>(Atom) {
    return plan.tile.m == 64 ? LaunchGemmKernel<PipelinedMainloop<Atom, MatrixIterator, 64>>(
                                   params, plan.blocks, stream)
                             : LaunchGemmKernel<PipelinedMainloop<Atom, MatrixIterator, 128>>(
                                   params, plan.blocks, stream);
  });
}

}  // namespace kernelgate::kernels::gemm
