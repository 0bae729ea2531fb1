// Normalises rows that fit a block's registers. Such a launch may last only microseconds, and then
// RowKernel's set-up and instruction cache misses would cost a tenth of its speed.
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

// The first blocks, about one for each compute unit, prefetch gamma and beta while x is in flight.
// That costs no registers, and later blocks find them in the cache.
inline constexpr int kFirstBlocks = 132;

KERNELGATE_DEVICE void Prefetch([[maybe_unused]] const void* global) {
#if KERNELGATE_SM >= 80
  asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
#endif
}

template <int kLanes>
KERNELGATE_DEVICE float WaveSum(float value) {
#pragma unroll
  for (int mask = 1; mask < kLanes; mask *= 2) value += device::ShuffleXor(value, mask);
  return value;
}

// Every thread gets the same bits.
KERNELGATE_DEVICE float BlockSum(float value, float (&wave_sums)[kMaxWaves]) {
  value = WaveSum<device::kMinWaveSize>(value);
  if (threadIdx.x % device::kMinWaveSize == 0) {
    wave_sums[threadIdx.x / device::kMinWaveSize] = value;
  }
  __syncthreads();
  const unsigned wave = threadIdx.x % kMaxWaves;
  return WaveSum<kMaxWaves>(wave < blockDim.x / device::kMinWaveSize ? wave_sums[wave] : 0);
}

// A block takes a row of `length` elements.
template <class Op>
__global__ void __launch_bounds__(kMaxThreads, 4)
    Kernel(const Op op, const rows::Axis invariant, const int length, const typename Op::Element* x,
           typename Op::Element* y) {
  using Vector = device::Vector<typename Op::Element>;
  constexpr int kWidth = device::kVectorWidth<typename Op::Element>;
  __shared__ float sums[kMaxWaves];
  __shared__ float squares[kMaxWaves];
  const auto column = [](int step) -> int { return (step * blockDim.x + threadIdx.x) * kWidth; };
  const typename Op::Row row = {blockIdx.x, 0};
  x += blockIdx.x * invariant.x_stride;
  y += blockIdx.x * invariant.y_stride;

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
  const float mean = BlockSum(sum, sums) * op.Inverse(count);

  float deviations = 0;
#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    if (column(i) >= length) continue;
#pragma unroll
    for (int j = 0; j < kWidth; ++j) deviations += (vectors[i][j] - mean) * (vectors[i][j] - mean);
  }
  const typename Op::Coefficients coefficients =
      op.Finalize(row, {count, mean, BlockSum(deviations, squares)}, threadIdx.x == 0);

#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    if (column(i) >= length) continue;
    const auto operands = op.template LoadOperands<kWidth>(row, column(i), y);
    float values[kWidth];
#pragma unroll
    for (int j = 0; j < kWidth; ++j) values[j] = Op::Normalize({vectors[i][j], 0}, coefficients);
    op.Epilogue(values, operands);
    Vector::From(values).Store(y + column(i));
  }
}

// The pointers must be aligned to vectors.
template <class T>
bool Supports(const rows::Geometry& geometry) {
  constexpr int kWidth = device::kVectorWidth<T>;
  const rows::Axis& invariant = geometry.invariant.axes[0];
  const int64_t length = geometry.reduced.Count();
  return geometry.invariant.rank == 1 && geometry.reduced.rank == 1 && length % kWidth == 0 &&
         invariant.x_stride % kWidth == 0 && invariant.y_stride % kWidth == 0 &&
         length >= device::kMaxWaveSize * kSteps * kWidth &&
         length <= kMaxThreads * kSteps * kWidth && invariant.extent <= UINT32_MAX / kMaxThreads;
}

template <class Op, class T>
LaunchStatus Launch(const rows::Geometry& geometry, const Op& op, const T* x, T* y, Stream stream) {
  const rows::Axis& invariant = geometry.invariant.axes[0];
  const auto length = static_cast<int>(geometry.reduced.Count());
  const int64_t waves = CeilDiv(length, device::kMaxWaveSize * kSteps * device::kVectorWidth<T>);
  return device::Launch(Kernel<Op>,
                        {invariant.extent, static_cast<int>(waves) * device::kMaxWaveSize}, stream,
                        op, invariant, length, x, y);
}

}  // namespace kernelgate::kernels::short_rows

#endif  // KERNELGATE_KERNELS_NORM_SHORT_ROWS_H_
