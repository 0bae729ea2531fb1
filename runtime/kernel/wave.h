// Reductions among the lanes of a wave.

#ifndef KERNELGATE_RUNTIME_KERNEL_WAVE_H_
#define KERNELGATE_RUNTIME_KERNEL_WAVE_H_

#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

// The lanes that share a wave on every device. Kernels that reduce over no more than these, and
// keep kLargestWave threads on one path while they do, need not know the size of a wave.
inline constexpr int kSmallestWave = 32;
inline constexpr int kLargestWave = 64;

// The `value` of the lane whose index differs from this one's in the bits of `mask`.
template <class T>
KERNELGATE_DEVICE T ShuffleXor(const T& value, int mask) {
  struct Words {
    int words[sizeof(T) / 4];
  };
  auto raw = BitCast<Words>(value);
#pragma unroll
  for (int& word : raw.words) word = __shfl_xor(word, mask, kSmallestWave);
  return BitCast<T>(raw);
}

// Merges each of `values` over `count` lanes that are `stride` apart: two powers of two, whose
// product is at most kSmallestWave. The lower lane is always the first operand, so all the lanes
// get the same bits even where `merge` rounds.
template <class T, int kValues, class Merge>
KERNELGATE_DEVICE void MergeLanes(T (&values)[kValues], int count, int stride, Merge merge) {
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
