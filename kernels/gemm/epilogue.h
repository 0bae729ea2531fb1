// The epilogue for any types and strides. It takes a run of one row's sums at a time, and knows
// nothing of atoms or tiles.
#ifndef KERNELGATE_KERNELS_GEMM_EPILOGUE_H_
#define KERNELGATE_KERNELS_GEMM_EPILOGUE_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/outline.h"
#include "kernelgate/kernels/gemm/stages.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kRunWidth = 8;

template <class T>
struct alignas(device::kVectorBytes) Run {
  T values[kRunWidth];
};

// Where a run lies in a tensor, and how many of its elements do.
template <class T>
struct RunAddress {
  static constexpr int kBytes = kRunWidth * sizeof(T);
  static constexpr int kAlignment = kBytes < device::kVectorBytes ? kBytes : device::kVectorBytes;
  struct alignas(kAlignment) Whole {
    std::remove_const_t<T> values[kRunWidth];
  };

  T* first;
  int64_t stride;
  int count;

  KERNELGATE_DEVICE bool IsWhole() const {
    return stride == 1 && count == kRunWidth &&
           reinterpret_cast<uintptr_t>(first) % kAlignment == 0;
  }
};

template <class T, class Value>
KERNELGATE_DEVICE void LoadRunAs(const void* data, int64_t offset, int64_t stride, int count,
                                 Value (&values)[kRunWidth]) {
  const RunAddress<const T> from = {static_cast<const T*>(data) + offset, stride, count};
  if constexpr (sizeof(T) < 4) {
    using Whole = device::Vector<T, kRunWidth>;
    if (from.IsWhole()) {
      const Whole whole = Whole::Load(from.first);
#pragma unroll
      for (int i = 0; i < kRunWidth; ++i) values[i] = whole[i];
      return;
    }
#pragma unroll
    for (int i = 0; i < kRunWidth; ++i) {
      values[i] = i < count ? device::Vector<T, 1>::Load(from.first + i * stride)[0] : 0;
    }
  } else if (from.IsWhole()) {
    const Run<T> whole = *reinterpret_cast<const Run<T>*>(from.first);
#pragma unroll
    for (int i = 0; i < kRunWidth; ++i) values[i] = whole.values[i];
  } else {
#pragma unroll
    for (int i = 0; i < kRunWidth; ++i) values[i] = i < count ? from.first[i * stride] : 0;
  }
}

template <class T, class Value>
KERNELGATE_DEVICE void StoreRunAs(void* data, int64_t offset, int64_t stride, int count,
                                  const Run<Value>& run) {
  const RunAddress<T> to = {static_cast<T*>(data) + offset, stride, count};
  if constexpr (sizeof(T) < 4) {
    using One = device::Vector<T, 1>;
    const auto whole = device::Vector<T, kRunWidth>::From(run.values);
    if (to.IsWhole()) return whole.Store(to.first);
#pragma unroll
    for (int i = 0; i < kRunWidth; ++i) {
      if (i < count)
        One{{static_cast<typename One::Word>(whole.Bits(i))}}.Store(to.first + i * stride);
    }
  } else if (to.IsWhole()) {
    *reinterpret_cast<Run<T>*>(to.first) = run;
  } else {
#pragma unroll
    for (int i = 0; i < kRunWidth; ++i) {
      if (i < count) to.first[i * stride] = run.values[i];
    }
  }
}

template <class Value>
KERNELGATE_DEVICE void LoadRun(const GemmTensor<const void*>& tensor, const Place& at, int count,
                               Value (&values)[kRunWidth]) {
  const int64_t stride = tensor.column_stride;
  const int64_t offset =
      at.batch * tensor.batch_stride + at.row * tensor.row_stride + at.column * stride;
  if constexpr (std::is_same_v<Value, float>) {
    const DType type = tensor.type;
    if (type == kF16) return LoadRunAs<device::Half>(tensor.data, offset, stride, count, values);
    if (type == kBF16)
      return LoadRunAs<device::BFloat16>(tensor.data, offset, stride, count, values);
    if (type == kI8) return LoadRunAs<int8_t>(tensor.data, offset, stride, count, values);
  }
  LoadRunAs<Value>(tensor.data, offset, stride, count, values);
}

// `exact` holds the integer sums, where they are to be stored as they are.
template <class Value>
KERNELGATE_DEVICE void StoreRun(const Problem& problem, const Place& at, int count,
                                const Run<Value>& run, bool is_exact, Run<int32_t> exact) {
  const GemmTensor<void*> c = problem.c;
  int64_t offset = at.batch * c.batch_stride + at.column * c.column_stride;
  if (problem.c_pixels.used) {
    const Counter::Digits pixel = problem.c_pixels.rows.Split(at.row);
    offset += problem.c_pixels.Offset(pixel.outer, pixel.inner);
  } else {
    offset += at.row * c.row_stride;
  }
  const int64_t stride = c.column_stride;
  if constexpr (std::is_same_v<Value, float>) {
    if (c.type == kF16) return StoreRunAs<device::Half>(c.data, offset, stride, count, run);
    if (c.type == kBF16) return StoreRunAs<device::BFloat16>(c.data, offset, stride, count, run);
    if (c.type == kF8) return StoreRunAs<device::Float8>(c.data, offset, stride, count, run);
    if (c.type != kF32) {
      // The largest float below 2^31 stands for the largest i32.
      const float lowest = c.type == kI8 ? -128 : -0x1p31f;
      const float highest = c.type == kI8 ? 127 : 0x1.fffffep30f;
      if (!is_exact) {
#pragma unroll
        for (int i = 0; i < kRunWidth; ++i) {
          exact.values[i] =
              static_cast<int32_t>(rintf(fminf(fmaxf(run.values[i], lowest), highest)));
        }
      }
      if (c.type == kI8) return StoreRunAs<int8_t>(c.data, offset, stride, count, exact);
      return StoreRunAs<int32_t>(c.data, offset, stride, count, exact);
    }
  }
  StoreRunAs<Value>(c.data, offset, stride, count, run);
}

KERNELGATE_DEVICE void SumRun(const Problem& problem, const Place& at, int count,
                              const Run<float>& run) {
  RowSum sum[1] = {};
#pragma unroll
  for (int i = 0; i < kRunWidth; ++i) {
    const float value = i < count ? run.values[i] : 0;
    sum[0] = sum[0] + RowSum{value, value * value};
  }
  device::ShuffleReduce(sum, kSumColumns / kRunWidth, 1, [](RowSum a, RowSum b) { return a + b; });
  if (count > 0 && at.column % kSumColumns == 0) {
    problem.PartialRowSum(at.batch, at.row, at.column) = sum[0];
  }
}

// Turns the sums that start `at` into results; any outside C are dropped. A whole wave calls this
// together, with each kSumColumns of a row in neighbouring lanes. With `integers`, Value is float,
// and the sums hold the bits of i32.
template <class Value>
KERNELGATE_SHARED_CODE void FinishRun(const Problem& problem, Place at, bool integers,
                                      Run<Value> run) {
  constexpr bool kIsFloat = std::is_same_v<Value, float>;
  const int count = at.row < problem.m ? ClampCount(problem.n - at.column, kRunWidth) : 0;
  const bool plain = problem.plain;
  Run<int32_t> exact = {};
  if constexpr (kIsFloat) {
    exact = device::BitCast<Run<int32_t>>(run);
    if (integers && !(plain && (problem.c.type == kI8 || problem.c.type == kI32))) {
#pragma unroll
      for (int i = 0; i < kRunWidth; ++i) run.values[i] = static_cast<float>(exact.values[i]);
    }
  }
  if (!plain) {
    const auto alpha = static_cast<Value>(problem.alpha);
#pragma unroll
    for (Value& value : run.values) value *= alpha;
#pragma unroll 1
    for (const GemmStage& stage : problem.stages) {
      if (stage.combine != GemmCombine::kNone && count > 0) {
        Value operand[kRunWidth];
        LoadRun(stage.operand, at, count, operand);
        Combine(stage, operand, run.values);
      }
      Activate(stage.activation, run.values);
    }
    if constexpr (kIsFloat) {
      if (problem.row_sums.wanted) SumRun(problem, at, count, run);
    }
  }
  if (count > 0) StoreRun(problem, at, count, run, integers && plain, exact);
}

// The type in which an accumulator's bits reach FinishRun.
template <class Accumulator>
using ValueOf = std::conditional_t<std::is_same_v<Accumulator, double>, double, float>;

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_EPILOGUE_H_
