// Multiplies, masks and stores the 64 rows that a warpgroup holds in registers, in the layout of
// wgmma's accumulators. `warp` counts the block's consumer warps.
#ifndef KERNELGATE_KERNELS_ATTENTION_HOPPER_FRAGMENTS_H_
#define KERNELGATE_KERNELS_ATTENTION_HOPPER_FRAGMENTS_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/attention/hopper/loads.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::attention::hopper {

template <class T>
inline constexpr auto kWgmmaTypes =
    std::is_same_v<T, device::Half> ? device::WgmmaTypes::kF16 : device::WgmmaTypes::kBF16;

// A lane has parts of two rows, and four lanes share each row.
inline constexpr int kLaneRows = 2, kRowLanes = 4;
// One wgmma takes kDepth channels or tokens. Descriptors count in vectors of 16 bytes.
inline constexpr int kDepth = device::kWgmmaKBytes / 2;
inline constexpr int kRowVectors = kSwizzledRowBytes / device::kVectorBytes;

KERNELGATE_DEVICE int Lane() { return threadIdx.x % kWarpSize; }
KERNELGATE_DEVICE int RowOf(int accumulator) { return accumulator / 2 % kLaneRows; }
KERNELGATE_DEVICE int TileRow(int warp, int row) {
  return warp * kWarpRows + Lane() / kRowLanes + 8 * row;
}
// An accumulator's column in the tile is the sum of these two.
KERNELGATE_DEVICE int FirstColumn() { return Lane() % kRowLanes * 2; }
KERNELGATE_DEVICE int ColumnOf(int accumulator) { return accumulator / 4 * 8 + accumulator % 2; }

// Loads the A operand of MultiplyTransposed() from a tile of kRows rows.
template <int kRows, int kSteps>
KERNELGATE_DEVICE void LoadFragments(uint32_t tile, int warp, uint32_t (&fragments)[kSteps][4]) {
#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    device::LdMatrix(
        tile + i / 4 * kRows * kSwizzledRowBytes +
            device::SwizzledOffset(warp * kWarpRows + Lane() % 16, i % 4 * 2 + Lane() / 16),
        fragments[i]);
  }
}

// Starts d = A B^T as one group, summing over kHead channels. A is either the address of a tile of
// kRows rows, or what LoadFragments() has read from one.
template <class T, int kHead, int kRows, int kCount, class A>
KERNELGATE_DEVICE void MultiplyTransposed(uint32_t (&d)[kCount], const A& a, uint32_t b_tile,
                                          int warp) {
  constexpr int kColumns = 2 * kCount;
  [[maybe_unused]] uint32_t rows = 0;
  if constexpr (!std::is_array_v<A>)
    rows = device::DescriptorAddress(a + warp / 4 * device::kWgmmaRows * kSwizzledRowBytes);
  const uint32_t columns = device::DescriptorAddress(b_tile);
  device::FenceAccumulators(d);
  device::WgmmaFence();
#pragma unroll
  for (int channel = 0; channel < kHead; channel += kDepth) {
    const int slab = channel / kSlabChannels;
    const int vector = channel % kSlabChannels / device::kVectorWidth<T>;
    const uint64_t b = device::WgmmaDescriptor(columns + slab * kColumns * kRowVectors + vector);
    if constexpr (std::is_array_v<A>) {
      device::WgmmaFromRegisters<kWgmmaTypes<T>, false>(d, a[channel / kDepth], b, channel > 0);
    } else {
      device::Wgmma<kWgmmaTypes<T>, false, false>(
          d, device::WgmmaDescriptor(rows + slab * kRows * kRowVectors + vector), b, channel > 0);
    }
  }
  device::WgmmaCommit();
}

// Rounds accumulators to T, which makes them the A operand of MultiplyAdd().
template <class T, int kCount>
KERNELGATE_DEVICE void Round(const uint32_t (&values)[kCount], uint32_t (&pairs)[kCount / 2]) {
#pragma unroll
  for (int i = 0; i < kCount / 2; ++i) {
    const float pair[2] = {__uint_as_float(values[2 * i]), __uint_as_float(values[2 * i + 1])};
    pairs[i] = device::EncodeWord<T>(pair);
  }
}

// Starts d += A B as one group, summing over the tokens. `b` is a DescriptorAddress().
template <class T, int kCount, int kPairs>
KERNELGATE_DEVICE void MultiplyAdd(uint32_t (&d)[kCount], uint32_t (&a)[kPairs], uint32_t b) {
  constexpr int kTokens = kPairs * kRowLanes;
  device::FenceAccumulators(d);
  device::FenceAccumulators(a);
  device::WgmmaFence();
#pragma unroll
  for (int token = 0; token < kTokens; token += kDepth) {
    device::WgmmaFromRegisters<kWgmmaTypes<T>, /*kBMnMajor=*/true>(
        d, a + token / kRowLanes, device::WgmmaDescriptor<kTokens>(b + token * kRowVectors),
        /*accumulate=*/true);
  }
  device::WgmmaCommit();
}

// Gives the hidden ones of the columns from `begin` on the value `fill`. Most tiles are wholly
// visible to a warp's rows, and skip this.
template <int kCount>
KERNELGATE_DEVICE void ApplyMask(uint32_t (&values)[kCount], const Mask& mask, int warp, int begin,
                                 float fill) {
  const int first_row = warp * kWarpRows;
  const bool cuts_end = begin + 2 * kCount > mask.Visible(first_row).end;
  const bool cuts_begin = begin < mask.Visible(first_row + kWarpRows - 1).begin;
  if (!cuts_end && !cuts_begin) return;
  const int first = begin + FirstColumn();
  const auto hide = [&](auto hides) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (hides(ColumnOf(i), mask.Visible(TileRow(warp, RowOf(i)))))
        values[i] = __float_as_uint(fill);
    }
  };
  if (cuts_end) hide([&](int column, Interval visible) { return column >= visible.end - first; });
  if (cuts_begin)
    hide([&](int column, Interval visible) { return column < visible.begin - first; });
}

// Transposes 4 x 4 words among the lanes of a row, which gives each 8 consecutive channels.
KERNELGATE_DEVICE void Transpose(uint32_t (&words)[kRowLanes]) {
#pragma unroll
  for (int mask = 1; mask < kRowLanes; mask *= 2) {
    const bool upper = (Lane() & mask) != 0;
#pragma unroll
    for (int i = 0; i < kRowLanes; ++i) {
      if ((i & mask) != 0) continue;
      const uint32_t other = device::ShuffleXor(upper ? +words[i] : +words[i + mask], mask);
      words[i] = upper ? other : words[i];
      words[i + mask] = upper ? words[i + mask] : other;
    }
  }
}

// Multiplies each row by its factor, stores the tile's first `rows` and `channels`, and clears the
// results. They go from registers, as no shared memory is left to stage them.
template <class T, int kCount>
KERNELGATE_DEVICE void StoreRows(uint32_t (&results)[kCount], const float (&factors)[kLaneRows],
                                 int warp, T* tile, int64_t stride, int rows, int channels) {
  // A lane holds pairs of channels, which in f32 already fill whole sectors.
  constexpr int kWidth = std::is_same_v<T, float> ? 2 : device::kVectorWidth<T>;
  const int first = Lane() % kRowLanes * kWidth;
#pragma unroll
  for (int row = 0; row < kLaneRows; ++row) {
    T* to = tile + TileRow(warp, row) * stride + first;
#pragma unroll
    for (int channel = 0; channel < 2 * kCount; channel += kRowLanes * kWidth) {
      float values[kWidth];
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        uint32_t& result = results[channel / 2 + i / 2 * 4 + 2 * row + i % 2];
        values[i] = __uint_as_float(result) * factors[row];
        result = 0;
      }
      auto vector = device::Vector<T, kWidth>::From(values);
      if constexpr (kWidth > 2) Transpose(vector.words);
      if (TileRow(warp, row) < rows && channel < channels - first) vector.Store(to + channel);
    }
  }
}

}  // namespace kernelgate::kernels::attention::hopper

#endif  // KERNELGATE_KERNELS_ATTENTION_HOPPER_FRAGMENTS_H_
