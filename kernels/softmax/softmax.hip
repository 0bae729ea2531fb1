#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/kernels/rows/kernel.h"
#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/short_rows.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/softmax/softmax.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/fast_math.h"

namespace kernelgate::kernels {
namespace {

static_assert(kMaxSoftmaxRank <= rows::kMaxRank);

constexpr float kLog2E = 1.44269504088896340736f;

// `sum` is the sum of exp(x - max). `max` is never -inf, so that x = -inf adds 0 and not NaN.
struct alignas(8) SoftmaxStatistics {
  float max;
  float sum;
};

template <class T>
struct SoftmaxOp : rows::RowOp<T> {
  using Statistics = SoftmaxStatistics;
  using typename rows::RowOp<T>::Row;
  static constexpr int kOperandsAhead = sizeof(T) == 1 ? 1 : 2;
  // With bytes, a thread may keep the statistics of 16 rows, so it is allowed more registers.
  static constexpr int kBlocksPerCu = sizeof(T) == 1 ? 3 : 4;

  struct Coefficients {
    float max;
    float factor;
  };
  template <int kWidth>
  struct Operands {
    device::Vector<T, kWidth> y;
  };

  float alpha;
  float beta;

  static KERNELGATE_DEVICE Statistics Identity() { return {-FLT_MAX, 0}; }

  template <int kCount>
  static KERNELGATE_DEVICE Statistics Reduce(const Row& /*row*/,
                                             const rows::Sample<float> (&samples)[kCount]) {
    Statistics result = Identity();
#pragma unroll
    for (const auto& sample : samples) result.max = fmaxf(result.max, sample.x);
#pragma unroll
    for (const auto& sample : samples) {
      result.sum += device::FastExp2((sample.x - result.max) * kLog2E);
    }
    return result;
  }

  KERNELGATE_DEVICE Statistics Merge(const Statistics& a, const Statistics& b) const {
    const float shrink = device::FastExp2(fabsf(a.max - b.max) * -kLog2E);
    return {fmaxf(a.max, b.max), a.max > b.max ? b.sum * shrink + a.sum : a.sum * shrink + b.sum};
  }

  KERNELGATE_DEVICE Coefficients Finalize(const Row& /*row*/, const Statistics& whole,
                                          bool /*save*/) const {
    return {whole.max, alpha / whole.sum};
  }

  template <int kWidth>
  KERNELGATE_DEVICE Operands<kWidth> LoadOperands(const Row& /*row*/, int64_t /*column*/,
                                                  const T* y) const {
    if (beta == 0) return {};
    return {device::Vector<T, kWidth>::Load(y)};
  }

  static KERNELGATE_DEVICE float Normalize(const rows::Sample<float>& sample,
                                           const Coefficients& coefficients) {
    const float power = (sample.x - coefficients.max) * kLog2E;
    // What FastExp2 flushes to zero is far below the range of f16 and i8, but not of the others.
    constexpr bool kNarrow = std::is_same_v<T, device::Half> || std::is_same_v<T, int8_t>;
    return (kNarrow ? device::FastExp2(power) : exp2f(power)) * coefficients.factor;
  }

  template <int kWidth>
  KERNELGATE_DEVICE void Epilogue(float (&values)[kWidth], const Operands<kWidth>& operands) const {
    if (beta == 0) return;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] += beta * rows::ValueAt(operands.y, i);
  }

  // A short row is in registers, so its maximum can come first. Beta must be 0.
  template <class Fragment>
  KERNELGATE_DEVICE void Process(Fragment& fragment, T* y) const {
    const float max = fragment.AllReduce(
        -FLT_MAX, [](float x) { return x; }, [](float a, float b) { return fmaxf(a, b); });
    const float sum = fragment.Sum([&](float x) { return Normalize({x, 0}, {max, 1}); });
    const Coefficients coefficients = Finalize({}, {max, sum}, false);
    fragment.Store(y, [&](auto& values, int /*step*/, int64_t /*column*/) {
#pragma unroll
      for (float& value : values) value = Normalize({value, 0}, coefficients);
    });
  }
};

LaunchStatus CheckShape(const SoftmaxArgs& args) {
  if (args.rank < 1 || args.rank > kMaxSoftmaxRank) {
    return LaunchStatus::InvalidArgument("softmax: the rank must be from 1 to 6");
  }
  if (args.axes == 0 || args.axes >> args.rank != 0) {
    return LaunchStatus::InvalidArgument(
        "softmax: axes must name one or more of the tensor's axes");
  }
  rows::Axes all;
  int64_t count = 1;
  for (int i = 0; i < args.rank; ++i) {
    const rows::Axis axis = {args.extents[i], args.x_strides[i], args.y_strides[i]};
    if (axis.extent < 0 || axis.x_stride < 0 || axis.y_stride < 0) {
      return LaunchStatus::InvalidArgument("softmax: extents and strides must not be negative");
    }
    if (!ProductFits(count, axis.extent) || !ProductFits(axis.extent, axis.x_stride) ||
        !ProductFits(axis.extent, axis.y_stride)) {
      return LaunchStatus::InvalidArgument("softmax: x or y spans more than 2^48 elements");
    }
    count *= axis.extent;
    all.Append(axis);
  }
  if (count > 0 && !rows::OutputIsDistinct(all)) {
    return LaunchStatus::InvalidArgument("softmax: y's strides make its axes overlap");
  }
  return LaunchStatus::Ok();
}

rows::Geometry GeometryOf(const SoftmaxArgs& args) {
  rows::Geometry given;
  for (int i = 0; i < args.rank; ++i) {
    rows::Axes& axes = (args.axes >> i & 1) != 0 ? given.reduced : given.invariant;
    axes.Append({args.extents[i], args.x_strides[i], args.y_strides[i]});
  }
  return {rows::Merged(given.invariant), rows::Merged(given.reduced)};
}

bool IsEmpty(const SoftmaxArgs& args) {
  return std::count(args.extents, args.extents + args.rank, 0) > 0;
}

// Calls `function` with a value of the element type, unless the arguments are bad or the tensor is
// empty.
template <class Function>
LaunchStatus WithElement(const SoftmaxArgs& args, Function function) {
  if (const LaunchStatus status = CheckShape(args); !status.ok()) return status;
  const auto call = [&](auto element) {
    return IsEmpty(args) ? LaunchStatus::Ok() : function(element);
  };
  if (args.type == kI8) return call(int8_t{});
  if (args.type == kF32 || args.type == kF16 || args.type == kBF16) {
    return device::WithFloatType(args.type, call);
  }
  return LaunchStatus::Unsupported("softmax: the element type must be f32, f16, bf16 or i8");
}

template <class T>
LaunchStatus SoftmaxOf(const SoftmaxArgs& args, Stream stream) {
  if (!AreElementPointers({args.x, args.y}, sizeof(T))) {
    return LaunchStatus::InvalidArgument("softmax: x or y is null, or not aligned to its elements");
  }
  const float one = args.type == kI8 ? kSoftmaxIntegerOne : 1;
  const SoftmaxOp<T> op = {{}, args.alpha * one, args.beta};
  const rows::Geometry geometry = GeometryOf(args);
  const bool aligned = AreElementPointers({args.x, args.y}, rows::kVectorBytes);
  const auto* x = static_cast<const T*>(args.x);
  auto* y = static_cast<T*>(args.y);
  if constexpr (!std::is_same_v<T, int8_t>) {
    if (args.beta == 0) {
      if (const auto status =
              rows::LaunchShortRows<rows::Mode::kNormalize>(geometry, aligned, op, x, y, stream)) {
        return *status;
      }
    }
  }
  return rows::LaunchRows(geometry, aligned, op,
                          {x, nullptr, y, args.workspace, args.workspace_bytes}, stream);
}

}  // namespace

int64_t SoftmaxWorkspaceBytes(const SoftmaxArgs& args) {
  int64_t bytes = 0;
  const auto measure = [&](auto element) {
    bytes = rows::RowsWorkspaceBytes<SoftmaxOp<decltype(element)>>(GeometryOf(args));
    return LaunchStatus::Ok();
  };
  return WithElement(args, measure).ok() ? bytes : 0;
}

LaunchStatus Softmax(const SoftmaxArgs& args, Stream stream) {
  return WithElement(args,
                     [&](auto element) { return SoftmaxOf<decltype(element)>(args, stream); });
}

}  // namespace kernelgate::kernels
