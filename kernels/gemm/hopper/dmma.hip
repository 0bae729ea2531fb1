// wgmma has no f64, so Hopper multiplies it in the multistage mainloop, with an atom and a layout
// in shared memory of its own.

#include "kernelgate/kernels/gemm/launchers.h"

#if defined(KERNELGATE_CUDA)

#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/multistage_mainloop.h"
#include "kernelgate/runtime/kernel/hopper/dmma.h"

namespace kernelgate::kernels::gemm {

using device::DmmaAtom;

// Elements are copied and read one at a time, so any leading dimension works.
template <int kExtent, bool kKMajor>
struct SharedTile<double, kExtent, kKMajor> {
  static constexpr int kWidth = 1;
  // Half a warp reads 4 elements of each of 4 rows, which the padding puts in different banks.
  static constexpr int kRowBytes =
      (kKMajor ? kMultistageKBytes : kExtent * sizeof(double)) + 4 * sizeof(double);
  static constexpr int kSwizzleRows = 1;

  static KERNELGATE_DEVICE int OffsetOf(int row, int column) {
    return row * kRowBytes + column * int{sizeof(double)};
  }

  static KERNELGATE_DEVICE void CopyAsync(char* to, const double* from, bool present) {
    device::CopyDoubleAsync(to, from, present);
  }

  static KERNELGATE_DEVICE DmmaAtom::Fragment Read(const char* tile, Side /*side*/, int lane,
                                                   int position, int k_block) {
    DmmaAtom::Fragment fragment;
#pragma unroll
    for (int i = 0; i < DmmaAtom::kValues; ++i) {
      const int at = position + DmmaAtom::PositionOf(lane, i);
      const int k = k_block * DmmaAtom::kDepth + DmmaAtom::KOf(lane, i);
      fragment.values[i] =
          *reinterpret_cast<const double*>(tile + (kKMajor ? OffsetOf(at, k) : OffsetOf(k, at)));
    }
    return fragment;
  }
};

namespace {

template <int kM, int kN, bool kAKMajor, bool kBKMajor>
struct DmmaMainloop : MultistageMainloop<TiledMma<DmmaAtom, kM, kN, 2, 2>, 3, kAKMajor, kBKMajor> {
  static constexpr int kBlocksPerCu = DmmaBlocksPerCu({kM, kN});
};

template <int kM, int kN>
LaunchStatus LaunchDmmaTile(const Plan& plan, const KernelParams& params, Stream stream) {
  const auto launch = [&]<bool kAKMajor, bool kBKMajor>() {
    return LaunchGemmKernel<DmmaMainloop<kM, kN, kAKMajor, kBKMajor>>(params, plan.blocks, stream);
  };
  if (params.first.a.k_major) {
    return params.first.b.k_major ? launch.template operator()<true, true>()
                                  : launch.template operator()<true, false>();
  }
  return params.first.b.k_major ? launch.template operator()<false, true>()
                                : launch.template operator()<false, false>();
}

}  // namespace

LaunchStatus LaunchDmma(const Plan& plan, const KernelParams& params, Stream stream) {
  if (plan.tile.m == 128) return LaunchDmmaTile<128, 64>(plan, params, stream);
  if (plan.tile.m == 64) return LaunchDmmaTile<64, 64>(plan, params, stream);
  return LaunchDmmaTile<32, 32>(plan, params, stream);
}

}  // namespace kernelgate::kernels::gemm

#else

namespace kernelgate::kernels::gemm {

LaunchStatus LaunchDmma(const Plan&, const KernelParams&, Stream) {
  return LaunchStatus::Unsupported("gemm: this back end has no mma.sync for f64");
}

}  // namespace kernelgate::kernels::gemm

#endif
