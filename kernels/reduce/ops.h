// Defines sums and extremes as ops of rows/reduction.h. The plain and fused reductions share them.
#ifndef KERNELGATE_KERNELS_REDUCE_OPS_H_
#define KERNELGATE_KERNELS_REDUCE_OPS_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/reduce/reduce.h"
#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/kernels/rows/reduction.h"
#include "kernelgate/kernels/rows/short_rows.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels::reduce {

template <class T>
struct PlainOp {
  using Element = T;
  static constexpr int kInputs = 1;
  static constexpr bool kAnyAxes = true;

  struct Context {};
  KERNELGATE_DEVICE Context LoadContext(int64_t /*row*/, int64_t /*index*/) const { return {}; }
};

template <class T>
struct SumOp : PlainOp<T> {
  using Statistics = float;
  using typename PlainOp<T>::Context;

  T* y;
  float divisor;

  static KERNELGATE_DEVICE float Identity() { return 0; }
  KERNELGATE_DEVICE void Add(float& sum, const rows::Sample<float>& sample, Context /*none*/,
                             uint32_t /*index*/) const {
    sum += sample.x;
  }
  KERNELGATE_DEVICE float Merge(float a, float b) const { return a + b; }
  static KERNELGATE_DEVICE float RestoreIndices(float sum, int /*reshape_factor*/, int /*phase*/) {
    return sum;
  }
  KERNELGATE_DEVICE void Save(int64_t row, float sum) const {
    rows::StoreValue(sum / divisor, y + row);
  }

  template <class Fragment>
  KERNELGATE_DEVICE void Process(Fragment& fragment, T* /*none*/) const {
    const float sum = fragment.Sum([](float x) { return x; });
    if (fragment.IsLeader()) Save(fragment.row(), sum);
  }
};

// One kernel serves min, max and absmax by finding the greatest key, which is -x, x or |x|.
struct Keys {
  // These mask the bits of x that its key keeps, and those that it flips.
  uint32_t keep;
  uint32_t flip;

  static Keys For(Reduction reduction) {
    constexpr uint32_t kSign = 1U << 31;
    return {reduction == Reduction::kAbsMax ? ~kSign : ~0U,
            reduction == Reduction::kMin ? kSign : 0};
  }

  // Returns the key of x. It also turns a key back into a result.
  KERNELGATE_DEVICE float operator()(float x) const {
    return device::BitCast<float>((device::BitCast<uint32_t>(x) & keep) ^ flip);
  }
};

// NaN beats every number, and nothing beats NaN.
KERNELGATE_DEVICE bool Beats(float a, float b) { return !(a <= b) && b >= -INFINITY; }

template <class T>
struct ExtremeOp : PlainOp<T> {
  using Statistics = float;
  using typename PlainOp<T>::Context;

  T* y;
  Keys keys;

  static KERNELGATE_DEVICE float Identity() { return -INFINITY; }
  KERNELGATE_DEVICE void Add(float& best, const rows::Sample<float>& sample, Context /*none*/,
                             uint32_t /*index*/) const {
    best = Merge(best, keys(sample.x));
  }
  KERNELGATE_DEVICE float Merge(float a, float b) const {
#if KERNELGATE_SM >= 80
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return Beats(b, a) ? b : a;
#endif
  }
  static KERNELGATE_DEVICE float RestoreIndices(float best, int /*reshape_factor*/, int /*phase*/) {
    return best;
  }
  KERNELGATE_DEVICE void Save(int64_t row, float best) const {
    rows::StoreValue(keys(best), y + row);
  }

  template <class Fragment>
  KERNELGATE_DEVICE void Process(Fragment& fragment, T* /*none*/) const {
    const float best =
        fragment.AllReduce(Identity(), keys, [this](float a, float b) { return Merge(a, b); });
    if (fragment.IsLeader()) Save(fragment.row(), best);
  }
};

template <class T>
struct IndexedExtremeOp : PlainOp<T> {
  using typename PlainOp<T>::Context;
  struct alignas(8) Statistics {
    float key;
    uint32_t index;
  };

  T* y;
  int32_t* index;
  Keys keys;

  // If no key beats this one, all are -inf, and the first is the winner.
  static KERNELGATE_DEVICE Statistics Identity() { return {-INFINITY, 0}; }

  KERNELGATE_DEVICE void Add(Statistics& best, const rows::Sample<float>& sample, Context /*none*/,
                             uint32_t at) const {
    Offer(best, keys(sample.x), at);
  }
  static KERNELGATE_DEVICE void Offer(Statistics& best, float key, uint32_t at) {
    const bool wins = Beats(key, best.key);
    best = {wins ? key : best.key, wins ? at : best.index};
  }

  KERNELGATE_DEVICE Statistics Merge(Statistics a, Statistics b) const {
    const bool holds = !Beats(a.key, b.key), beats = Beats(b.key, a.key);
    const bool second = beats | (holds & (b.index < a.index));
    return {second ? b.key : a.key, second ? b.index : a.index};
  }

  static KERNELGATE_DEVICE Statistics RestoreIndices(const Statistics& best, int reshape_factor,
                                                     int phase) {
    return {best.key, best.index * reshape_factor + phase};
  }

  KERNELGATE_DEVICE void Save(int64_t row, const Statistics& best) const {
    rows::StoreValue(keys(best.key), y + row);
    index[row] = static_cast<int32_t>(best.index);
  }
};

// The shape must have passed CheckReductionShape().
template <class Op>
LaunchStatus Launch(const ReduceArgs& args, const Op& op, Stream stream) {
  using T = typename Op::Element;
  const rows::Geometry geometry = rows::GeometryOf(args.shape);
  const int64_t length = geometry.reduced.Count();
  if (geometry.invariant.Count() == 0) return LaunchStatus::Ok();
  if (length == 0) return LaunchStatus::InvalidArgument("reduce: a reduced axis is empty");
  if (!AreElementPointers({args.x, args.y}, sizeof(T)) || !IsAligned(args.index, sizeof(int32_t))) {
    return LaunchStatus::InvalidArgument(
        "reduce: a tensor is null, or not aligned to its elements");
  }
  if (args.index != nullptr && length > int64_t{INT32_MAX} + 1) {
    return LaunchStatus::Unsupported("reduce: an i32 cannot index more than 2^31 elements");
  }
  const bool aligned = IsAligned(args.x, rows::kVectorBytes);
  const auto* x = static_cast<const T*>(args.x);
  if constexpr (std::is_same_v<Op, SumOp<T>> || std::is_same_v<Op, ExtremeOp<T>>) {
    if (const auto status =
            rows::LaunchShortRows<rows::Mode::kReduce>(geometry, aligned, op, x, nullptr, stream)) {
      return *status;
    }
  }
  return rows::LaunchReduction(geometry, aligned, op,
                               {x, nullptr, nullptr, args.workspace, args.workspace_bytes}, stream);
}

}  // namespace kernelgate::kernels::reduce

#endif  // KERNELGATE_KERNELS_REDUCE_OPS_H_
