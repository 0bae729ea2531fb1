// Brings slices of an operand into shared memory by way of registers, so that it can transpose and
// widen them. Whatever the layout, the rows that it leaves there run along K.
#ifndef KERNELGATE_KERNELS_GEMM_STAGED_LOADER_H_
#define KERNELGATE_KERNELS_GEMM_STAGED_LOADER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/fetcher.h"
#include "kernelgate/kernels/gemm/tile.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kStagedDepthBytes = 64;
// The padding puts the same vector of 8 neighbouring rows in different banks.
inline constexpr int kStagedRowBytes = kStagedDepthBytes + kVectorBytes;

// More padding after each atom's rows does the same for the words of a transposed operand.
KERNELGATE_HOST_DEVICE constexpr int StagedRowOffset(int row) {
  return row * kStagedRowBytes + row / kAtomSize * kVectorBytes;
}

template <class T>
inline constexpr int kStagedRuns = sizeof(T) == 1 ? 4 : 2;

// A block has two threads for each of the slice's kSize rows.
template <class T, template <class, int> class Source, int kSize>
class StagedLoader : public Fetcher<T, Source, kSize, 2 * kSize, kStagedRuns<T>> {
  static constexpr int kRuns = kStagedRuns<T>;
  using Base = Fetcher<T, Source, kSize, 2 * kSize, kRuns>;
  static_assert(Base::kDepth * sizeof(T) == kStagedDepthBytes);

 public:
  using Base::Base;

  // Writes what Fetch() read.
  KERNELGATE_SHARED_CODE void Deposit(char* slice) const {
    using Run = Vector<T, Base::kLength>;
    typename RawRun<T>::Words words[kRuns];
    this->Take(words);
    Run runs[kRuns];
#pragma unroll
    for (int i = 0; i < kRuns; ++i) runs[i] = device::BitCast<Run>(words[i]);
    char* to = slice + StagedRowOffset(this->position()) + this->depth() * sizeof(T);
    if (this->along_k()) {
#pragma unroll
      for (int i = 0; i < kRuns; ++i) runs[i].Store(to + StagedRowOffset(i * Base::kPositionStep));
      return;
    }
#pragma unroll
    for (int row = 0; row < Base::kLength; ++row) {
      Vector<T, kRuns> column = {};
      if constexpr (sizeof(T) == 8) {
#pragma unroll
        for (int i = 0; i < 2 * kRuns; ++i) column.words[i] = runs[i / 2].words[2 * row + i % 2];
      } else {
#pragma unroll
        for (int k = 0; k < kRuns; ++k) column.Insert(k, runs[k].Bits(row));
      }
      column.Store(to + row * kStagedRowBytes);
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_STAGED_LOADER_H_
