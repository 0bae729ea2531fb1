// A tile's split among waves of matrix atoms.
#ifndef KERNELGATE_KERNELS_GEMM_TILE_H_
#define KERNELGATE_KERNELS_GEMM_TILE_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/matrix.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::gemm {

using device::kAtomSize;
using device::kVectorBytes;
using device::kVectorWidth;
using device::Vector;

// A block's kRows x kColumns results, shared among a grid of waves, each with a grid of atoms.
template <class AtomType, int kRows, int kColumns, int kWavesDown, int kWavesAcross>
struct Tile {
  using Atom = AtomType;
  using Accumulator = typename Atom::Accumulator;
  static constexpr bool kCompiled = Atom::kCompiled;
  static constexpr int kM = kRows;
  static constexpr int kN = kColumns;
  static constexpr int kThreads = kWavesDown * kWavesAcross * Atom::kLanes;
  static constexpr int kAtomsM = kM / kWavesDown / kAtomSize;
  static constexpr int kAtomsN = kN / kWavesAcross / kAtomSize;

  // One lane's share.
  using Results = Accumulator[kAtomsM][kAtomsN][Atom::kResults];

  static KERNELGATE_DEVICE int Lane() { return threadIdx.x % Atom::kLanes; }
  static KERNELGATE_DEVICE int WaveM() { return threadIdx.x / Atom::kLanes / kWavesAcross; }
  static KERNELGATE_DEVICE int WaveN() { return threadIdx.x / Atom::kLanes % kWavesAcross; }
  // Where this wave's atom (i, j) starts in the tile.
  static KERNELGATE_DEVICE int AtomRow(int i) { return (WaveM() * kAtomsM + i) * kAtomSize; }
  static KERNELGATE_DEVICE int AtomColumn(int j) { return (WaveN() * kAtomsN + j) * kAtomSize; }

  // A strip is one row of atoms from each wave.
  static constexpr int kStrips = kAtomsM;
  static KERNELGATE_DEVICE int RowOfStrip(int strip, int row) {
    return (row / kAtomSize * kAtomsM + strip) * kAtomSize + row % kAtomSize;
  }
  static KERNELGATE_DEVICE void WriteStrip(const Results& results, int strip, Accumulator* to,
                                           int pitch) {
#pragma unroll
    for (int j = 0; j < kAtomsN; ++j) {
#pragma unroll
      for (int slot = 0; slot < Atom::kResults; ++slot) {
        const int row = WaveM() * kAtomSize + Atom::ResultRow(Lane(), slot);
        to[row * pitch + AtomColumn(j) + Atom::ResultColumn(Lane(), slot)] =
            results[strip][j][slot];
      }
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_TILE_H_
