#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/kernels/gemm/staged_dispatch.h"
#include "kernelgate/kernels/gemm/staged_loop.h"

namespace kernelgate::kernels::gemm {

LaunchStatus LaunchStagedOnWindows(const Plan& plan, const Job& job, Stream stream) {
  return WithAtom(plan.multiplied, [&]<class Atom>(Atom) {
    return LaunchLoop<StagedLoop<Atom, WindowSource, 64>>(job, plan.blocks, stream);
  });
}

}  // namespace kernelgate::kernels::gemm
