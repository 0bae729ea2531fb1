// Brings slices of an operand into shared memory by way of registers, so that it can transpose them
// and take any alignment. Whatever the layout, the rows that it leaves there run along K.

#ifndef KERNELGATE_KERNELS_GEMM_STAGED_LOADER_H_
#define KERNELGATE_KERNELS_GEMM_STAGED_LOADER_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/tile.h"
#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kStagedDepthBytes = 64;
// The padding puts the same vector of 8 neighbouring rows in different banks.
inline constexpr int kStagedRowBytes = kStagedDepthBytes + kVectorBytes;

// More padding after each atom's rows does the same for the words of a transposed operand.
KERNELGATE_HOST_DEVICE constexpr int StagedRowOffset(int row) {
  return row * kStagedRowBytes + row / kAtomSize * kVectorBytes;
}

// A block has two threads for each of the slice's kSize rows, and a thread carries 8 words: a
// vector of each of 2 rows if the operand runs along K, and otherwise a word of each of 8 rows.
// Either way, neighbouring threads read neighbouring addresses.
template <class T, int kSize>
class StagedLoader {
 public:
  static constexpr int kDepth = kStagedDepthBytes / sizeof(T);

  KERNELGATE_DEVICE StagedLoader(const Operand<T>& operand, int64_t first, int64_t k_begin,
                                 int64_t k_end)
      : stride_(operand.leading_dimension), along_k_(operand.along_k), aligned_(operand.aligned) {
    const int thread = threadIdx.x;
    const int row = along_k_ ? thread / 4 : thread % (kSize / kWords) * kWords;
    const int word = along_k_ ? thread % 4 * 4 : thread / (kSize / kWords);
    const int64_t k = k_begin + word * kPerWord;
    source_ = operand.At(first + row, k);
    depth_left_ = k_end - k;
    rows_ = Filled(operand.extent - first - row, kSize);
    offset_ = StagedRowOffset(row) + word * 4;
  }

  // Starts to read the next slice. What lies outside the operand reads as zero.
  KERNELGATE_DEVICE void Fetch() {
    if (along_k_) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const int row = i * kSize / 2;
        FetchRun<kVectorWidth<T>>(i, source_ + row * stride_,
                                  row < rows_ ? Filled(depth_left_, kDepth) : 0);
      }
      source_ += kDepth;
    } else {
#pragma unroll
      for (int i = 0; i < kWords * kPerWord / kRun; ++i) {
        const int k = i * kRun / kWords;
        const int row = i * kRun % kWords;
        FetchRun<kRun>(i, source_ + k * stride_ + row, k < depth_left_ ? rows_ - row : 0);
      }
      source_ += kDepth * stride_;
    }
    depth_left_ -= kDepth;
  }

  // Writes what Fetch() read.
  KERNELGATE_DEVICE void Deposit(char* slice) const {
    char* to = slice + offset_;
    const uint32_t(&w)[kWords] = held_.words;
    if (along_k_) {
      Packet<T>{{w[0], w[1], w[2], w[3]}}.Store(to);
      Packet<T>{{w[4], w[5], w[6], w[7]}}.Store(to + StagedRowOffset(kSize / 2));
      return;
    }
#pragma unroll
    for (int row = 0; row < kWords; ++row) {
      Packet<T, kPerWord> word = {};
#pragma unroll
      for (int k = 0; k < kPerWord; ++k) word.Insert(k, held_.Bits(k * kWords + row));
      word.Store(to + row * kStagedRowBytes);
    }
  }

 private:
  static constexpr int kWords = 8;
  static constexpr int kPerWord = 4 / sizeof(T);
  // The elements of one load across K.
  static constexpr int kRun = kVectorWidth<T> < kWords ? kVectorWidth<T> : kWords;

  template <int kWidth>
  KERNELGATE_DEVICE void FetchRun(int index, const T* from, int count) {
    using Run = Packet<T, kWidth>;
    const Run run = aligned_ && count >= kWidth ? Run::Load(from) : Run::LoadFirst(from, count);
#pragma unroll
    for (int i = 0; i < Run::kBytes / 4; ++i) {
      held_.words[index * Run::kBytes / 4 + i] = run.words[i];
    }
  }

  Packet<T, kWords * kPerWord> held_ = {};
  const T* source_;
  int64_t stride_;
  int64_t depth_left_;
  int rows_;
  int offset_;
  bool along_k_;
  bool aligned_;
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_STAGED_LOADER_H_
