#include <cstdint>

#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/kernels/gemm/multistage_mainloop.h"

namespace kernelgate::kernels::gemm {
namespace {

template <class T, bool kAKMajor, bool kBKMajor>
using MainloopOf =
    MultistageMainloop<TiledMma<device::MmaSyncAtom<T>, 128, 128, 2, 2>, 3, kAKMajor, kBKMajor>;

template <class T>
LaunchStatus LaunchMultistageOf([[maybe_unused]] const Plan& plan,
                                [[maybe_unused]] const KernelParams& params,
                                [[maybe_unused]] Stream stream) {
  if constexpr (device::kBackendHas<MatrixIsa::kMmaSync>) {
    // ldmatrix transposes only 16-bit elements.
    if constexpr (sizeof(T) == 2) {
      const bool a = params.first.a.k_major;
      const bool b = params.first.b.k_major;
      if (!a && !b)
        return LaunchGemmKernel<MainloopOf<T, false, false>>(params, plan.blocks, stream);
      if (!a) return LaunchGemmKernel<MainloopOf<T, false, true>>(params, plan.blocks, stream);
      if (!b) return LaunchGemmKernel<MainloopOf<T, true, false>>(params, plan.blocks, stream);
    }
    return LaunchGemmKernel<MainloopOf<T, true, true>>(params, plan.blocks, stream);
  } else {
    return LaunchStatus::Unsupported("gemm: this back end has no mma.sync");
  }
}

}  // namespace

LaunchStatus LaunchMultistage(const Plan& plan, const KernelParams& params, Stream stream) {
  if (plan.mma_type == kF16) return LaunchMultistageOf<device::Half>(plan, params, stream);
  if (plan.mma_type == kBF16) return LaunchMultistageOf<device::BFloat16>(plan, params, stream);
  return LaunchMultistageOf<int8_t>(plan, params, stream);
}

}  // namespace kernelgate::kernels::gemm
