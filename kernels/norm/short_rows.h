// Layer normalisation of rows that fit a block's registers. A kernel on such rows may last only
// microseconds, and then the general one's set-up and its cold code cost a tenth of its speed.
#ifndef KERNELGATE_KERNELS_NORM_SHORT_ROWS_H_
#define KERNELGATE_KERNELS_NORM_SHORT_ROWS_H_

#include <cstdint>

#include "kernelgate/kernels/norm/moments.h"
#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::short_rows {

inline constexpr int kSteps = 4;
inline constexpr int kMaxThreads = 512;
inline constexpr int kMaxWaves = kMaxThreads / device::kMinWaveSize;

// About one for each compute unit. They fetch gamma and beta while x is on its way, which costs no
// registers, and later blocks find them in the cache.
inline constexpr int kFirstBlocks = 132;

KERNELGATE_DEVICE void Prefetch([[maybe_unused]] const void* global) {
#if KERNELGATE_SM >= 80
  asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
#endif
}

template <int kLanes>
KERNELGATE_DEVICE float SumOfLanes(float value) {
#pragma unroll
  for (int mask = 1; mask < kLanes; mask *= 2) value += device::ShuffleXor(value, mask);
  return value;
}

// Every thread gets the same bits.
KERNELGATE_DEVICE float SumOfBlock(float value, float (&of_wave)[kMaxWaves]) {
  value = SumOfLanes<device::kMinWaveSize>(value);
  if (threadIdx.x % device::kMinWaveSize == 0) {
    of_wave[threadIdx.x / device::kMinWaveSize] = value;
  }
  __syncthreads();
  const unsigned wave = threadIdx.x % kMaxWaves;
  return SumOfLanes<kMaxWaves>(wave < blockDim.x / device::kMinWaveSize ? of_wave[wave] : 0);
}

// A block takes a row of `length` elements.
template <class Op>
__global__ void __launch_bounds__(kMaxThreads, 4)
    Kernel(const Op op, const rows::Axis kept, const int length, const typename Op::Element* x,
           typename Op::Element* y) {
  using Vector = device::Vector<typename Op::Element>;
  constexpr int kWidth = device::kVectorWidth<typename Op::Element>;
  __shared__ float sums[kMaxWaves];
  __shared__ float squares[kMaxWaves];
  const auto column = [](int step) -> int { return (step * blockDim.x + threadIdx.x) * kWidth; };
  const typename Op::Row row = {blockIdx.x, 0};
  x += blockIdx.x * kept.x_stride;
  y += blockIdx.x * kept.y_stride;

  Vector vectors[kSteps] = {};
#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    if (column(i) < length) vectors[i] = Vector::Load(x + column(i));
  }
  if (blockIdx.x < kFirstBlocks) {
#pragma unroll
    for (int i = 0; i < kSteps; ++i) {
      if (column(i) >= length) continue;
      Prefetch(op.gamma + column(i));
      Prefetch(op.beta + column(i));
    }
  }

  float sum = 0;
#pragma unroll
  for (const Vector& vector : vectors) {
#pragma unroll
    for (int j = 0; j < kWidth; ++j) sum += vector[j];
  }
  const auto count = static_cast<float>(length);
  const float mean = SumOfBlock(sum, sums) * op.Inverse(count);

  float deviations = 0;
#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    if (column(i) >= length) continue;
#pragma unroll
    for (int j = 0; j < kWidth; ++j) deviations += (vectors[i][j] - mean) * (vectors[i][j] - mean);
  }
  const typename Op::Scale scale =
      op.Finish(row, {count, mean, SumOfBlock(deviations, squares)}, threadIdx.x == 0);

#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    if (column(i) >= length) continue;
    const auto extras = op.template LoadExtras<kWidth>(row, column(i), y);
    float values[kWidth];
#pragma unroll
    for (int j = 0; j < kWidth; ++j) values[j] = Op::Map({vectors[i][j], 0}, scale);
    op.Combine(values, extras);
    Vector::From(values).Store(y + column(i));
  }
}

// Given that the pointers are aligned to vectors.
template <class T>
bool Suits(const rows::Geometry& geometry) {
  constexpr int kWidth = device::kVectorWidth<T>;
  const rows::Axis& kept = geometry.kept.axes[0];
  const int64_t length = geometry.reduced.Count();
  return geometry.kept.rank == 1 && geometry.reduced.rank == 1 && length % kWidth == 0 &&
         kept.x_stride % kWidth == 0 && kept.y_stride % kWidth == 0 &&
         length >= device::kMaxWaveSize * kSteps * kWidth &&
         length <= kMaxThreads * kSteps * kWidth && kept.extent <= UINT32_MAX / kMaxThreads;
}

template <class Op, class T>
LaunchStatus Launch(const rows::Geometry& geometry, const Op& op, const T* x, T* y, Stream stream) {
  const rows::Axis& kept = geometry.kept.axes[0];
  const auto length = static_cast<int>(geometry.reduced.Count());
  const int64_t waves = CeilDiv(length, device::kMaxWaveSize * kSteps * device::kVectorWidth<T>);
  return device::Launch(Kernel<Op>, {kept.extent, static_cast<int>(waves) * device::kMaxWaveSize},
                        stream, op, kept, length, x, y);
}

}  // namespace kernelgate::kernels::short_rows

#endif  // KERNELGATE_KERNELS_NORM_SHORT_ROWS_H_
