// Chooses the atom, main loop and tile for a problem on the current device.

#ifndef KERNELGATE_KERNELS_GEMM_DISPATCH_H_
#define KERNELGATE_KERNELS_GEMM_DISPATCH_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/async_loop.h"
#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/staged_loop.h"
#include "kernelgate/runtime/kernel/matrix.h"
#include "kernelgate/runtime/kernel/mfma.h"
#include "kernelgate/runtime/kernel/mma_sync.h"
#include "kernelgate/runtime/kernel/wmma.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kSmallTile = 64;
inline constexpr int kLargeTile = 128;

// Large tiles do more work for each byte that they load, but need to be many to fill the device.
inline bool PrefersLargeTile(int64_t m, int64_t n, const LaunchTarget& target) {
  const int64_t tiles = CeilDiv(m, kLargeTile) * CeilDiv(n, kLargeTile);
  return m > kSmallTile && n > kSmallTile && 4 * tiles >= 3 * int64_t{target.compute_units};
}

template <class Atom, class Problem>
LaunchStatus LaunchStaged(const Problem& problem, bool large, Stream stream) {
  return large ? LaunchLoop<StagedLoop<Atom, kLargeTile>>(problem, stream)
               : LaunchLoop<StagedLoop<Atom, kSmallTile>>(problem, stream);
}

template <class Atom, bool kAAlongK, bool kBAlongK, class Problem>
LaunchStatus LaunchAsync(const Problem& problem, bool large, Stream stream) {
  using Large = AsyncLoop<Tile<Atom, kLargeTile, kLargeTile, 2, 2>, 3, kAAlongK, kBAlongK>;
  using Small = AsyncLoop<Tile<Atom, kSmallTile, kSmallTile, 2, 2>, 4, kAAlongK, kBAlongK>;
  return large ? LaunchLoop<Large>(problem, stream) : LaunchLoop<Small>(problem, stream);
}

template <class T, class Epilogue>
LaunchStatus LaunchMmaSync(const Problem<T, Epilogue>& problem, bool large, Stream stream) {
  using Atom = device::MmaSyncAtom<T>;
  if (problem.a.aligned && problem.b.aligned) {
    const bool a = problem.a.along_k;
    const bool b = problem.b.along_k;
    if (a && b) return LaunchAsync<Atom, true, true>(problem, large, stream);
    // ldmatrix transposes only 16-bit elements.
    if constexpr (sizeof(T) == 2) {
      if (a) return LaunchAsync<Atom, true, false>(problem, large, stream);
      if (b) return LaunchAsync<Atom, false, true>(problem, large, stream);
      return LaunchAsync<Atom, false, false>(problem, large, stream);
    }
  }
  return LaunchStaged<Atom>(problem, large, stream);
}

template <class T, class Epilogue>
LaunchStatus Dispatch(const Problem<T, Epilogue>& problem, GemmTile tile, Stream stream) {
  using enum MatrixIsa;
  const LaunchTarget& target = CurrentLaunchTarget();
  const bool large = tile == GemmTile::kAuto
                         ? PrefersLargeTile(problem.a.extent, problem.b.extent, target)
                         : tile == GemmTile::kLarge;
  if constexpr (device::kBackendHas<kMfma>) {
    if (target.matrix_isa == kMfma)
      return LaunchStaged<device::MfmaAtom<T>>(problem, large, stream);
  }
  if constexpr (std::is_same_v<T, float>) {
    // A large tile would not fit the registers of two blocks, and is slower.
    return LaunchLoop<StagedLoop<device::FmaAtom, kSmallTile>>(problem, stream);
  } else {
    if constexpr (device::kBackendHas<kMmaSync>) {
      if (target.matrix_isa == kMmaSync) return LaunchMmaSync(problem, large, stream);
    }
    if constexpr (device::kBackendHas<kWmma>) {
      if (target.matrix_isa == kWmma) {
        return LaunchStaged<device::WmmaAtom<T>>(problem, large, stream);
      }
    }
    return LaunchStatus::Unsupported("gemm: f16, bf16 and i8 need mma.sync, MFMA or gfx11's WMMA");
  }
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_DISPATCH_H_
