// The generic epilogue handles any types and strides. Each thread applies it to a vector of
// neighbouring sums in one row, so it is independent of the mainloop.
#ifndef KERNELGATE_KERNELS_GEMM_EPILOGUE_H_
#define KERNELGATE_KERNELS_GEMM_EPILOGUE_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/epilogue_ops.h"
#include "kernelgate/kernels/gemm/inlining.h"
#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::gemm {

inline constexpr int kOutputWidth = 8;

template <class T>
struct alignas(device::kVectorBytes) OutputVector {
  T values[kOutputWidth];
};

// This locates an OutputVector in a tensor, which holds only its first `count` elements.
template <class T>
struct OutputAddress {
  static constexpr int kBytes = kOutputWidth * sizeof(T);
  static constexpr int kAlignment = kBytes < device::kVectorBytes ? kBytes : device::kVectorBytes;

  T* first;
  int64_t stride;
  int count;

  KERNELGATE_DEVICE bool IsVectorizable() const {
    return stride == 1 && count == kOutputWidth &&
           reinterpret_cast<uintptr_t>(first) % kAlignment == 0;
  }
};

template <class T, class Value>
KERNELGATE_DEVICE void LoadOperandAs(const void* data, int64_t offset, int64_t stride, int count,
                                     Value (&values)[kOutputWidth]) {
  const OutputAddress<const T> from = {static_cast<const T*>(data) + offset, stride, count};
  if constexpr (sizeof(T) < 4) {
    using Loaded = device::Vector<T, kOutputWidth>;
    if (from.IsVectorizable()) {
      const Loaded packed = Loaded::Load(from.first);
#pragma unroll
      for (int i = 0; i < kOutputWidth; ++i) values[i] = packed[i];
      return;
    }
#pragma unroll
    for (int i = 0; i < kOutputWidth; ++i) {
      values[i] = i < count ? device::Vector<T, 1>::Load(from.first + i * stride)[0] : 0;
    }
  } else if (from.IsVectorizable()) {
    const OutputVector<T> packed = *reinterpret_cast<const OutputVector<T>*>(from.first);
#pragma unroll
    for (int i = 0; i < kOutputWidth; ++i) values[i] = packed.values[i];
  } else {
#pragma unroll
    for (int i = 0; i < kOutputWidth; ++i) values[i] = i < count ? from.first[i * stride] : 0;
  }
}

template <class T, class Value>
KERNELGATE_DEVICE void StoreOutputAs(void* data, int64_t offset, int64_t stride, int count,
                                     const OutputVector<Value>& output) {
  const OutputAddress<T> to = {static_cast<T*>(data) + offset, stride, count};
  if constexpr (sizeof(T) < 4) {
    using One = device::Vector<T, 1>;
    const auto packed = device::Vector<T, kOutputWidth>::From(output.values);
    if (to.IsVectorizable()) return packed.Store(to.first);
#pragma unroll
    for (int i = 0; i < kOutputWidth; ++i) {
      if (i < count)
        One{{static_cast<typename One::Word>(packed.Bits(i))}}.Store(to.first + i * stride);
    }
  } else if (to.IsVectorizable()) {
    *reinterpret_cast<OutputVector<T>*>(to.first) = output;
  } else {
#pragma unroll
    for (int i = 0; i < kOutputWidth; ++i) {
      if (i < count) to.first[i * stride] = output.values[i];
    }
  }
}

template <class Value>
KERNELGATE_DEVICE void LoadOperand(const GemmTensor<const void*>& tensor, const Coord& at,
                                   int count, Value (&values)[kOutputWidth]) {
  const int64_t stride = tensor.column_stride;
  const int64_t offset =
      at.batch * tensor.batch_stride + at.row * tensor.row_stride + at.column * stride;
  if constexpr (std::is_same_v<Value, float>) {
    const DType type = tensor.type;
    if (type == kF16)
      return LoadOperandAs<device::Half>(tensor.data, offset, stride, count, values);
    if (type == kBF16)
      return LoadOperandAs<device::BFloat16>(tensor.data, offset, stride, count, values);
    if (type == kI8) return LoadOperandAs<int8_t>(tensor.data, offset, stride, count, values);
  }
  LoadOperandAs<Value>(tensor.data, offset, stride, count, values);
}

// `exact` holds the integer sums, where they are to be stored as they are.
template <class Value>
KERNELGATE_DEVICE void StoreOutput(const Problem& problem, const Coord& at, int count,
                                   const OutputVector<Value>& output, bool is_exact,
                                   OutputVector<int32_t> exact) {
  const GemmTensor<void*> c = problem.c;
  int64_t offset = at.batch * c.batch_stride + at.column * c.column_stride;
  if (problem.c_pixels.used) {
    const IndexDecoder::Indices pixel = problem.c_pixels.rows.Decode(at.row);
    offset += problem.c_pixels.Offset(pixel.outer, pixel.inner);
  } else {
    offset += at.row * c.row_stride;
  }
  const int64_t stride = c.column_stride;
  if constexpr (std::is_same_v<Value, float>) {
    if (c.type == kF16) return StoreOutputAs<device::Half>(c.data, offset, stride, count, output);
    if (c.type == kBF16)
      return StoreOutputAs<device::BFloat16>(c.data, offset, stride, count, output);
    if (c.type == kF8) return StoreOutputAs<device::Float8>(c.data, offset, stride, count, output);
    if (c.type != kF32) {
      // The largest float below 2^31 stands for the largest i32.
      const float lowest = c.type == kI8 ? -128 : -0x1p31f;
      const float highest = c.type == kI8 ? 127 : 0x1.fffffep30f;
      if (!is_exact) {
#pragma unroll
        for (int i = 0; i < kOutputWidth; ++i) {
          exact.values[i] =
              static_cast<int32_t>(rintf(fminf(fmaxf(output.values[i], lowest), highest)));
        }
      }
      if (c.type == kI8) return StoreOutputAs<int8_t>(c.data, offset, stride, count, exact);
      return StoreOutputAs<int32_t>(c.data, offset, stride, count, exact);
    }
  }
  StoreOutputAs<Value>(c.data, offset, stride, count, output);
}

KERNELGATE_DEVICE void SumRow(const Problem& problem, const Coord& at, int count,
                              const OutputVector<float>& output) {
  RowSum sum[1] = {};
#pragma unroll
  for (int i = 0; i < kOutputWidth; ++i) {
    const float value = i < count ? output.values[i] : 0;
    sum[0] = sum[0] + RowSum{value, value * value};
  }
  device::ShuffleReduce(sum, kSumColumns / kOutputWidth, 1,
                        [](RowSum a, RowSum b) { return a + b; });
  if (count > 0 && at.column % kSumColumns == 0) {
    problem.PartialRowSum(at.batch, at.row, at.column) = sum[0];
  }
}

// Applies the epilogue to the sums that start `at`, and stores those that lie inside C. A whole
// warp calls this together, with each kSumColumns of a row in neighbouring lanes. With `integers`,
// Value is float, and the sums hold the bits of i32 values.
template <class Value>
KERNELGATE_NOINLINE_IN_EMU void ApplyEpilogue(const Problem& problem, Coord at, bool integers,
                                              OutputVector<Value> output) {
  constexpr bool kIsFloat = std::is_same_v<Value, float>;
  const int count = at.row < problem.m ? ClampCount(problem.n - at.column, kOutputWidth) : 0;
  const bool identity_epilogue = problem.identity_epilogue;
  OutputVector<int32_t> exact = {};
  if constexpr (kIsFloat) {
    exact = device::BitCast<OutputVector<int32_t>>(output);
    if (integers && !(identity_epilogue && (problem.c.type == kI8 || problem.c.type == kI32))) {
#pragma unroll
      for (int i = 0; i < kOutputWidth; ++i) output.values[i] = static_cast<float>(exact.values[i]);
    }
  }
  if (!identity_epilogue) {
    const auto alpha = static_cast<Value>(problem.alpha);
#pragma unroll
    for (Value& value : output.values) value *= alpha;
#pragma unroll 1
    for (const GemmEpilogueOp& op : problem.epilogue) {
      if (op.combine != GemmCombine::kNone && count > 0) {
        Value operand[kOutputWidth];
        LoadOperand(op.operand, at, count, operand);
        Combine(op, operand, output.values);
      }
      Activate(op.activation, output.values);
    }
    if constexpr (kIsFloat) {
      if (problem.row_sums.wanted) SumRow(problem, at, count, output);
    }
  }
  if (count > 0) StoreOutput(problem, at, count, output, integers && identity_epilogue, exact);
}

// An accumulator's bits reach ApplyEpilogue() as this type.
template <class Accumulator>
using ValueOf = std::conditional_t<std::is_same_v<Accumulator, double>, double, float>;

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_EPILOGUE_H_
