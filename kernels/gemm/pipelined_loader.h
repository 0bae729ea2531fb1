// This loader copies k-tiles to shared memory through registers, so it can transpose and convert
// them. In shared memory they are always K-major.
#ifndef KERNELGATE_KERNELS_GEMM_PIPELINED_LOADER_H_
#define KERNELGATE_KERNELS_GEMM_PIPELINED_LOADER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/global_loader.h"
#include "kernelgate/kernels/gemm/tiled_mma.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kPipelinedKBytes = 64;
// The padding puts the same vector of 8 neighbouring rows in different banks.
inline constexpr int kPaddedRowBytes = kPipelinedKBytes + kVectorBytes;

// More padding after each atom's rows does the same for the words of a transposed operand.
KERNELGATE_HOST_DEVICE constexpr int PaddedRowOffset(int row) {
  return row * kPaddedRowBytes + row / kAtomSize * kVectorBytes;
}

template <class T>
inline constexpr int kPipelinedVectors = sizeof(T) == 1 ? 4 : 2;

// A block has two threads for each of the k-tile's kSize rows.
template <class T, template <class, int> class Iterator, int kSize>
class PipelinedLoader : public GlobalLoader<T, Iterator, kSize, 2 * kSize, kPipelinedVectors<T>> {
  static constexpr int kVectors = kPipelinedVectors<T>;
  using Base = GlobalLoader<T, Iterator, kSize, 2 * kSize, kVectors>;
  static_assert(Base::kTileK * sizeof(T) == kPipelinedKBytes);

 public:
  using Base::Base;

  // Writes what Load() loaded to a k-tile in shared memory.
  KERNELGATE_NOINLINE_IN_EMU void StoreShared(char* tile) const {
    using Elements = Vector<T, Base::kLength>;
    typename RawVector<T>::Words words[kVectors];
    this->Read(words);
    Elements vectors[kVectors];
#pragma unroll
    for (int i = 0; i < kVectors; ++i) vectors[i] = device::BitCast<Elements>(words[i]);
    char* to = tile + PaddedRowOffset(this->position()) + this->k_offset() * sizeof(T);
    if (this->k_major()) {
#pragma unroll
      for (int i = 0; i < kVectors; ++i)
        vectors[i].Store(to + PaddedRowOffset(i * Base::kPositionStep));
      return;
    }
#pragma unroll
    for (int row = 0; row < Base::kLength; ++row) {
      Vector<T, kVectors> column = {};
      if constexpr (sizeof(T) == 8) {
#pragma unroll
        for (int i = 0; i < 2 * kVectors; ++i)
          column.words[i] = vectors[i / 2].words[2 * row + i % 2];
      } else {
#pragma unroll
        for (int k = 0; k < kVectors; ++k) column.Insert(k, vectors[k].Bits(row));
      }
      column.Store(to + row * kPaddedRowBytes);
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_PIPELINED_LOADER_H_
