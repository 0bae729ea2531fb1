// Takes a tile's results from the lanes that hold them to memory.
//
// An epilogue is a function object with a constant kWidth. It is called with kWidth neighbouring
// results of one row, of which the first `count` are inside C, and knows nothing of atoms or tiles.

#ifndef KERNELGATE_KERNELS_GEMM_EPILOGUE_H_
#define KERNELGATE_KERNELS_GEMM_EPILOGUE_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/scheduler.h"
#include "kernelgate/kernels/gemm/tile.h"
#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::gemm {

// The plain epilogue: converts to T and stores.
template <class T>
struct StoreResults {
  static constexpr int kWidth = kVectorWidth<T>;

  T* c;
  int64_t ldc;
  // Whether every row starts on a multiple of kVectorBytes.
  bool aligned;

  template <class Accumulator>
  KERNELGATE_DEVICE void operator()(int64_t row, int64_t column,
                                    const Accumulator (&values)[kWidth], int count) const {
    T* to = c + row * ldc + column;
    if (aligned && count == kWidth) return Packet<T>::From(values).Store(to);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (i < count) Packet<T, 1>::template From<Accumulator>({values[i]}).Store(to + i);
    }
  }
};

// The results go through shared memory, one row of atoms from each wave at a time. The padding
// spreads a wave's writes over the banks.
template <class Tile>
struct Drain {
  using Atom = typename Tile::Atom;
  using Accumulator = typename Atom::Accumulator;
  static constexpr int kRows = Tile::kWavesM * kAtomSize;
  static constexpr int kPitch = Tile::kN + 8;
  static constexpr int kSharedBytes = kRows * kPitch * sizeof(Accumulator);

  // C is m x n.
  template <class Epilogue>
  static KERNELGATE_DEVICE void Run(const typename Tile::Results& results, const Work& work,
                                    int64_t m, int64_t n, char* shared, const Epilogue& epilogue) {
    auto* strip = reinterpret_cast<Accumulator*>(shared);
#pragma unroll
    for (int i = 0; i < Tile::kAtomsM; ++i) {
      if (i > 0) __syncthreads();
#pragma unroll
      for (int j = 0; j < Tile::kAtomsN; ++j) {
#pragma unroll
        for (int slot = 0; slot < Atom::kResults; ++slot) {
          const int row = Tile::WaveM() * kAtomSize + Atom::ResultRow(Tile::Lane(), slot);
          const int column = Tile::AtomColumn(j) + Atom::ResultColumn(Tile::Lane(), slot);
          strip[row * kPitch + column] = results[i][j][slot];
        }
      }
      __syncthreads();
      Emit(strip, work.row + i * kAtomSize, work.column, m, n, epilogue);
    }
  }

 private:
  template <class Epilogue>
  static KERNELGATE_DEVICE void Emit(const Accumulator* strip, int64_t top, int64_t left, int64_t m,
                                     int64_t n, const Epilogue& epilogue) {
    constexpr int kWidth = Epilogue::kWidth;
    constexpr int kRunsPerRow = Tile::kN / kWidth;
    struct alignas(kVectorBytes) Values {
      Accumulator values[kWidth];
    };
    const int column = threadIdx.x % kRunsPerRow * kWidth;
    const int count = Filled(n - left - column, kWidth);
#pragma unroll 1
    for (unsigned r = threadIdx.x / kRunsPerRow; r < kRows; r += Tile::kThreads / kRunsPerRow) {
      const int64_t row = top + r / kAtomSize * (Tile::kM / Tile::kWavesM) + r % kAtomSize;
      const Values run = *reinterpret_cast<const Values*>(strip + r * kPitch + column);
      if (row < m && count > 0) epilogue(row, left + column, run.values, count);
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_EPILOGUE_H_
