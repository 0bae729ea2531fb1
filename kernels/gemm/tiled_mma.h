// A tiled MMA divides a block's tile of C among warps, and each warp's part among MMA atoms.
#ifndef KERNELGATE_KERNELS_GEMM_TILED_MMA_H_
#define KERNELGATE_KERNELS_GEMM_TILED_MMA_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/matrix.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::gemm {

using device::kAtomSize;
using device::kVectorBytes;
using device::kVectorWidth;
using device::Vector;

// The tile has kRows x kColumns accumulators, and the block has kWarpsM x kWarpsN warps.
template <class AtomType, int kRows, int kColumns, int kWarpsM, int kWarpsN>
struct TiledMma {
  using Atom = AtomType;
  using Accumulator = typename Atom::Accumulator;
  static constexpr bool kCompiled = Atom::kCompiled;
  static constexpr int kM = kRows;
  static constexpr int kN = kColumns;
  static constexpr int kThreads = kWarpsM * kWarpsN * Atom::kLanes;
  static constexpr int kAtomsM = kM / kWarpsM / kAtomSize;
  static constexpr int kAtomsN = kN / kWarpsN / kAtomSize;

  // Each lane holds these accumulators.
  using Accumulators = Accumulator[kAtomsM][kAtomsN][Atom::kResults];

  static KERNELGATE_DEVICE int Lane() { return threadIdx.x % Atom::kLanes; }
  static KERNELGATE_DEVICE int WarpM() { return threadIdx.x / Atom::kLanes / kWarpsN; }
  static KERNELGATE_DEVICE int WarpN() { return threadIdx.x / Atom::kLanes % kWarpsN; }
  // These return where this warp's atom (i, j) starts in the tile.
  static KERNELGATE_DEVICE int AtomRow(int i) { return (WarpM() * kAtomsM + i) * kAtomSize; }
  static KERNELGATE_DEVICE int AtomColumn(int j) { return (WarpN() * kAtomsN + j) * kAtomSize; }

  // The epilogue takes one subtile at a time, which is one row of atoms from each warp.
  static constexpr int kSubtiles = kAtomsM;
  static KERNELGATE_DEVICE int RowOfSubtile(int subtile, int row) {
    return (row / kAtomSize * kAtomsM + subtile) * kAtomSize + row % kAtomSize;
  }
  static KERNELGATE_DEVICE void StoreSubtile(const Accumulators& accumulators, int subtile,
                                             Accumulator* to, int pitch) {
#pragma unroll
    for (int j = 0; j < kAtomsN; ++j) {
#pragma unroll
      for (int slot = 0; slot < Atom::kResults; ++slot) {
        const int row = WarpM() * kAtomSize + Atom::ResultRow(Lane(), slot);
        to[row * pitch + AtomColumn(j) + Atom::ResultColumn(Lane(), slot)] =
            accumulators[subtile][j][slot];
      }
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_TILED_MMA_H_
