#include <cmath>
#include <cstdint>

#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/kernels/rows/kernel.h"
#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/fast_math.h"

namespace kernelgate::kernels {
namespace {

template <class T>
struct LayerNormOp {
  using Element = T;
  static constexpr bool kManyAxes = false;
  static constexpr int kExtrasAhead = 4;
  static constexpr int kBlocksPerUnit = 3;

  // Deviations are squared about the mean, not about zero, where a large mean would swamp them.
  struct Statistics {
    float count;
    float mean;
    float squared_deviations;
  };
  struct Scale {
    float mean;
    float inverse_deviation;
  };
  template <int kWidth>
  struct Extras {
    device::Packet<T, kWidth> gamma;
    device::Packet<T, kWidth> beta;
  };

  const T* gamma;
  const T* beta;
  float* mean;
  float* inverse_deviation;
  float epsilon;
  bool fast;

  KERNELGATE_DEVICE float Inverse(float x) const {
    return fast ? device::FastReciprocal(x) : 1 / x;
  }

  static KERNELGATE_DEVICE Statistics Empty() { return {0, 0, 0}; }

  template <int kCount>
  static KERNELGATE_DEVICE Statistics Measure(const float (&values)[kCount]) {
    // Summed in pairs, equal values give their mean exactly.
    const float centre = PairwiseSum<kCount>(values) * (1.0f / kCount);
    float squares = 0;
#pragma unroll
    for (const float value : values) squares += (value - centre) * (value - centre);
    return {kCount, centre, squares};
  }

  // Chan's update.
  KERNELGATE_DEVICE Statistics Merge(const Statistics& a, const Statistics& b) const {
    const float count = a.count + b.count;
    // The two common cases need no reciprocal, and stay exact.
    float weight = a.count == 0 ? 1 : 0.5f;
    if (a.count != 0 && a.count != b.count) weight = b.count * Inverse(count);
    const float delta = b.mean - a.mean;
    return {count, a.mean + delta * weight,
            a.squared_deviations + b.squared_deviations + (delta * a.count) * (delta * weight)};
  }

  KERNELGATE_DEVICE Scale Finish(const Statistics& row) const {
    const float variance = row.squared_deviations * Inverse(row.count) + epsilon;
    return {row.mean, fast ? device::FastReciprocalRoot(variance) : 1 / sqrtf(variance)};
  }

  KERNELGATE_DEVICE void Record(int64_t row, const Scale& scale) const {
    if (mean != nullptr) mean[row] = scale.mean;
    if (inverse_deviation != nullptr) inverse_deviation[row] = scale.inverse_deviation;
  }

  template <int kWidth>
  KERNELGATE_DEVICE Extras<kWidth> LoadExtras(int64_t column, const T* /*y*/) const {
    using Packet = device::Packet<T, kWidth>;
    return {Packet::Load(gamma + column), Packet::Load(beta + column)};
  }

  static KERNELGATE_DEVICE float Normalize(float x, const Scale& scale) {
    return (x - scale.mean) * scale.inverse_deviation;
  }

  template <int kWidth>
  KERNELGATE_DEVICE void Combine(float (&values)[kWidth], const Extras<kWidth>& extras) const {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = values[i] * extras.gamma[i] + extras.beta[i];
  }

  template <int kCount>
  static KERNELGATE_DEVICE float PairwiseSum(const float* values) {
    if constexpr (kCount == 1) {
      return values[0];
    } else {
      return PairwiseSum<kCount / 2>(values) + PairwiseSum<kCount / 2>(values + kCount / 2);
    }
  }
};

LaunchStatus CheckValues(const LayerNormArgs& args) {
  if (args.m < 0 || args.n < 0 || args.x_stride < 0 || args.y_stride < 0) {
    return LaunchStatus::InvalidArgument("layernorm: m, n and the strides must not be negative");
  }
  if (args.m > 1 && args.y_stride < args.n) {
    return LaunchStatus::InvalidArgument("layernorm: y_stride is less than n, so y's rows overlap");
  }
  if (!ProductFits(args.m, args.n) || !ProductFits(args.m, args.x_stride) ||
      !ProductFits(args.m, args.y_stride)) {
    return LaunchStatus::InvalidArgument("layernorm: x or y spans more than 2^48 elements");
  }
  if (!std::isfinite(args.epsilon) || args.epsilon < 0) {
    return LaunchStatus::InvalidArgument("layernorm: epsilon must be finite and not negative");
  }
  if (args.m > 0 && args.n == 0 && (args.mean != nullptr || args.inverse_deviation != nullptr)) {
    return LaunchStatus::InvalidArgument("layernorm: with n = 0 there are no statistics to save");
  }
  return LaunchStatus::Ok();
}

template <class T>
LaunchStatus LayerNormOf(const LayerNormArgs& args, Stream stream) {
  using Op = LayerNormOp<T>;
  if (args.m == 0 || args.n == 0) return LaunchStatus::Ok();
  const std::initializer_list<const void*> tensors = {args.x, args.y, args.gamma, args.beta};
  if (!AreElementPointers(tensors, sizeof(T)) || !IsAligned(args.mean, sizeof(float)) ||
      !IsAligned(args.inverse_deviation, sizeof(float))) {
    return LaunchStatus::InvalidArgument(
        "layernorm: a tensor is null, or not aligned to its elements");
  }
  rows::Request request;
  request.geometry.kept.Append({args.m, args.x_stride, args.y_stride});
  request.geometry.reduced.Append({args.n, 1, 1});
  request.element_bytes = sizeof(T);
  request.statistics_bytes = sizeof(typename Op::Statistics);
  request.aligned = AreElementPointers(tensors, rows::kPacketBytes);
  const Op op = {static_cast<const T*>(args.gamma),
                 static_cast<const T*>(args.beta),
                 args.mean,
                 args.inverse_deviation,
                 args.epsilon,
                 args.reciprocal == Reciprocal::kFast};
  return rows::LaunchRows(rows::MakePlan(request, CurrentLaunchTarget()), op,
                          {static_cast<const T*>(args.x), static_cast<T*>(args.y), nullptr},
                          stream);
}

}  // namespace

LaunchStatus LayerNormForward(const LayerNormArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckValues(args); !status.ok()) return status;
  return device::WithFloatType(
      args.type, [&](auto element) { return LayerNormOf<decltype(element)>(args, stream); });
}

}  // namespace kernelgate::kernels
