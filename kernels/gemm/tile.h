// What main loops and epilogues have in common: the operands, and a tile's split among waves.

#ifndef KERNELGATE_KERNELS_GEMM_TILE_H_
#define KERNELGATE_KERNELS_GEMM_TILE_H_

#include <cstdint>

#include "kernelgate/runtime/kernel/matrix.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::gemm {

using device::kAtomSize;
using device::kVectorBytes;
using device::kVectorWidth;
using device::Packet;

// A or B. Its extent is m or n, and its depth is k.
template <class T>
struct Operand {
  const T* data;
  int64_t extent;
  int64_t leading_dimension;
  // Whether the rows in memory run along K.
  bool along_k;
  // Whether they all start on multiples of kVectorBytes.
  bool aligned;

  KERNELGATE_DEVICE const T* At(int64_t position, int64_t k) const {
    return data + (along_k ? position * leading_dimension + k : k * leading_dimension + position);
  }
};

// A block's kRows x kColumns results, shared among a grid of waves, each with a grid of atoms.
template <class AtomType, int kRows, int kColumns, int kWavesDown, int kWavesAcross>
struct Tile {
  using Atom = AtomType;
  static constexpr int kM = kRows;
  static constexpr int kN = kColumns;
  static constexpr int kWavesM = kWavesDown;
  static constexpr int kThreads = kWavesDown * kWavesAcross * Atom::kLanes;
  static constexpr int kAtomsM = kM / kWavesDown / kAtomSize;
  static constexpr int kAtomsN = kN / kWavesAcross / kAtomSize;

  // One lane's share.
  using Results = typename Atom::Accumulator[kAtomsM][kAtomsN][Atom::kResults];

  static KERNELGATE_DEVICE int Lane() { return threadIdx.x % Atom::kLanes; }
  static KERNELGATE_DEVICE int WaveM() { return threadIdx.x / Atom::kLanes / kWavesAcross; }
  static KERNELGATE_DEVICE int WaveN() { return threadIdx.x / Atom::kLanes % kWavesAcross; }
  // Where this wave's atom (i, j) starts in the tile.
  static KERNELGATE_DEVICE int AtomRow(int i) { return (WaveM() * kAtomsM + i) * kAtomSize; }
  static KERNELGATE_DEVICE int AtomColumn(int j) { return (WaveN() * kAtomsN + j) * kAtomSize; }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_TILE_H_
