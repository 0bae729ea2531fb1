#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cmath>

#include "kernelgate/testing/tests/pass_kernels.h"

namespace kernelgate::testing {
namespace {

constexpr int kThreads = 64;

unsigned BlocksFor(int count) { return count / kThreads + 1; }
__device__ int Item() { return static_cast<int>(blockIdx.x * kThreads + threadIdx.x); }

__device__ void Softmax(RowFunction function, const float* x, float* y, int columns) {
  const bool from_zero = function == RowFunction::kSoftmaxFromZero;
  const bool no_maximum = function == RowFunction::kSoftmaxWithNoMaximum;
  float peak = from_zero || no_maximum ? 0 : -INFINITY, total = 0;
  for (int j = 0; j < columns; ++j) {
    if (x[j] == -INFINITY && function != RowFunction::kSoftmaxOfFiniteRows) continue;
    // kSoftmaxWithNoMaximum still guards against underflow, so only positive rows show it.
    const float next = no_maximum ? fminf(0, j == 0 ? x[j] : fmaxf(peak, x[j])) : fmaxf(peak, x[j]);
    total = (j == 0 ? 0 : total * expf(peak - next)) + expf(x[j] - next);
    peak = next;
  }
  for (int j = 0; j < columns; ++j) y[j] = expf(x[j] - peak) / total;
}

__global__ void RowsKernel(RowFunction function, const float* x, float* y, int rows, int columns) {
  const int row = Item();
  if (row >= rows) return;
  x += row * columns;
  if (function < RowFunction::kMax) return Softmax(function, x, y + row * columns, columns);
  float result = function <= RowFunction::kMaxThatDropsNan ? -INFINITY : 0;
  for (int j = 0; j < columns; ++j) {
    const float value = x[j];
    if (function == RowFunction::kMax) {
      result = value > result || value != value ? value : result;
    } else if (function == RowFunction::kMaxThatDropsNan) {
      result = fmaxf(result, value);
    } else if (function == RowFunction::kMinFromZero) {
      result = fminf(result, value);
    } else {
      result += value;
    }
  }
  y[row] = result;
}

__device__ float Apply(PairFunction function, float a, float b) {
  if (function == PairFunction::kAdd) return a + b;
  if (function == PairFunction::kExp) return expf(a);
  if (function == PairFunction::kLog) return logf(a);
  if (function == PairFunction::kIsAbove) return a > b ? 1 : 0;
  if (function == PairFunction::kIsNan) return a != a ? 1 : 0;
  const float power = expf(-a * b);
  return function == PairFunction::kSigmoidOfProduct ? 1 / (1 + power) : 1 - power / (1 + power);
}

__global__ void PairsKernel(PairFunction function, const float* a, const float* b, DType type,
                            void* y, int count) {
  const int i = Item();
  if (i >= count) return;
  const float value = Apply(function, a[i], b[i]);
  if (type == DType::kF32) {
    static_cast<float*>(y)[i] = value;
  } else if (type == DType::kF16) {
    static_cast<__half*>(y)[i] = __float2half(value);
  } else if (type == DType::kI32) {
    static_cast<int32_t*>(y)[i] = static_cast<int32_t>(rintf(value));
  } else {
    static_cast<int8_t*>(y)[i] = static_cast<int8_t>(static_cast<int32_t>(rintf(value)));
  }
}

__global__ void LookUpKernel(const float* x, const float* table, float* y, int count) {
  const int i = Item();
  if (i < count) y[i] = table[static_cast<int>(fminf(fmaxf(floorf(8 * x[i]) + 8, 0), 16))];
}

template <class T, class Via>
__global__ void MaxKernel(const T* a, const T* b, T* y, int count) {
  const int i = Item();
  if (i >= count) return;
  const auto first = static_cast<Via>(a[i]), second = static_cast<Via>(b[i]);
  y[i] = static_cast<T>(first > second ? first : second);
}

template <class Function>
void WithInteger(DType type, Function function) {
  if (type == kI64) return function(int64_t{});
  if (type == kU64) return function(uint64_t{});
  if (type == kI32) return function(int32_t{});
  if (type == kU32) return function(uint32_t{});
  if (type == kI16) return function(int16_t{});
  function(uint16_t{});
}

template <class T, class Via>
void LaunchMax(const void* a, const void* b, void* y, int count, Stream stream) {
  MaxKernel<T, Via><<<BlocksFor(count), kThreads, 0, stream>>>(
      static_cast<const T*>(a), static_cast<const T*>(b), static_cast<T*>(y), count);
}

__global__ void ScaleKernel(const int64_t* x, uint64_t factor, uint64_t offset, int64_t* y,
                            int count) {
  const int i = Item();
  if (i < count) y[i] = static_cast<int64_t>(static_cast<uint64_t>(x[i]) * factor + offset);
}

}  // namespace

LaunchStatus ApplyToRows(RowFunction function, const float* x, float* y, int rows, int columns,
                         Stream stream) {
  RowsKernel<<<BlocksFor(rows), kThreads, 0, stream>>>(function, x, y, rows, columns);
  return LastLaunchStatus();
}

LaunchStatus ApplyToPairs(PairFunction function, const float* a, const float* b, DType type,
                          void* y, int count, Stream stream) {
  PairsKernel<<<BlocksFor(count), kThreads, 0, stream>>>(function, a, b, type, y, count);
  return LastLaunchStatus();
}

LaunchStatus LookUpByValue(const float* x, const float* table, float* y, int count, Stream stream) {
  LookUpKernel<<<BlocksFor(count), kThreads, 0, stream>>>(x, table, y, count);
  return LastLaunchStatus();
}

LaunchStatus IntegerMax(DType type, DType via, const void* a, const void* b, void* y, int count,
                        Stream stream) {
  WithInteger(type, [&](auto element) {
    using T = decltype(element);
    WithInteger(via,
                [&](auto computed) { LaunchMax<T, decltype(computed)>(a, b, y, count, stream); });
  });
  return LastLaunchStatus();
}

LaunchStatus ScaleIntegers(const int64_t* x, uint64_t factor, uint64_t offset, int64_t* y,
                           int count, Stream stream) {
  ScaleKernel<<<BlocksFor(count), kThreads, 0, stream>>>(x, factor, offset, y, count);
  return LastLaunchStatus();
}

}  // namespace kernelgate::testing
