// Reduces values across the lanes of a wave (a warp, in CUDA) with shuffles.

#ifndef KERNELGATE_RUNTIME_KERNEL_WAVE_H_
#define KERNELGATE_RUNTIME_KERNEL_WAVE_H_

#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// A wave has 32 or 64 lanes. A kernel need not know which if it shuffles within kMinWaveSize lanes,
// and keeps each kMaxWaveSize threads converged while it does.
inline constexpr int kMinWaveSize = 32;
inline constexpr int kMaxWaveSize = 64;

// Returns the `value` of the lane whose index differs from this one's in the bits of `mask`.
template <class T>
KERNELGATE_DEVICE T ShuffleXor(const T& value, int mask) {
  struct Words {
    int words[sizeof(T) / 4];
  };
  auto raw = BitCast<Words>(value);
#pragma unroll
  for (int& word : raw.words) word = __shfl_xor(word, mask, kMinWaveSize);
  return BitCast<T>(raw);
}

// Reduces each of `values` with a butterfly over `count` lanes that are `stride` apart. Both are
// powers of two, and their product is at most kMinWaveSize. The lower lane is always the first
// operand, so all the lanes get the same bits even where `merge` rounds.
template <class T, int kValues, class Merge>
KERNELGATE_DEVICE void ShuffleReduce(T (&values)[kValues], int count, int stride, Merge merge) {
#pragma unroll 1
  for (int mask = stride; mask < count * stride; mask *= 2) {
    const bool upper = (threadIdx.x & mask) != 0;
#pragma unroll
    for (T& value : values) {
      const T mine = value;
      const T other = ShuffleXor(mine, mask);
      value = merge(upper ? T(other) : T(mine), upper ? T(mine) : T(other));
    }
  }
}

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_WAVE_H_
