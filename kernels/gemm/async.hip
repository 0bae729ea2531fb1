#include <cstdint>

#include "kernelgate/kernels/gemm/async_loop.h"
#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/launchers.h"

namespace kernelgate::kernels::gemm {
namespace {

template <class T, bool kAAlongK, bool kBAlongK>
using LoopOf = AsyncLoop<Tile<device::MmaSyncAtom<T>, 128, 128, 2, 2>, 3, kAAlongK, kBAlongK>;

template <class T>
LaunchStatus LaunchAsyncOf([[maybe_unused]] const Plan& plan, [[maybe_unused]] const Job& job,
                           [[maybe_unused]] Stream stream) {
  if constexpr (device::kBackendHas<MatrixIsa::kMmaSync>) {
    // ldmatrix transposes only 16-bit elements.
    if constexpr (sizeof(T) == 2) {
      const bool a = job.first.a.along_k;
      const bool b = job.first.b.along_k;
      if (!a && !b) return LaunchLoop<LoopOf<T, false, false>>(job, plan.blocks, stream);
      if (!a) return LaunchLoop<LoopOf<T, false, true>>(job, plan.blocks, stream);
      if (!b) return LaunchLoop<LoopOf<T, true, false>>(job, plan.blocks, stream);
    }
    return LaunchLoop<LoopOf<T, true, true>>(job, plan.blocks, stream);
  } else {
    return LaunchStatus::Unsupported("gemm: this back end has no mma.sync");
  }
}

}  // namespace

LaunchStatus LaunchAsync(const Plan& plan, const Job& job, Stream stream) {
  if (plan.multiplied == kF16) return LaunchAsyncOf<device::Half>(plan, job, stream);
  if (plan.multiplied == kBF16) return LaunchAsyncOf<device::BFloat16>(plan, job, stream);
  return LaunchAsyncOf<int8_t>(plan, job, stream);
}

}  // namespace kernelgate::kernels::gemm
