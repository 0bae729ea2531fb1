#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/kernels/rows/kernel.h"
#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/softmax/softmax.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/fast_math.h"

namespace kernelgate::kernels {
namespace {

static_assert(kMaxSoftmaxRank <= rows::kMaxRank);

constexpr float kLog2E = 1.44269504088896340736f;

// `sum` is that of exp(x - max). `max` is never -inf, so that x = -inf adds 0 and not NaN.
struct alignas(8) SoftmaxStatistics {
  float max;
  float sum;
};

template <class T>
struct SoftmaxOp {
  using Element = T;
  using Statistics = SoftmaxStatistics;
  static constexpr bool kManyAxes = true;
  static constexpr int kExtrasAhead = 2;
  static constexpr int kBlocksPerUnit = 4;

  struct Scale {
    float max;
    float factor;
  };
  template <int kWidth>
  struct Extras {
    device::Packet<T, kWidth> y;
  };

  float alpha;
  float beta;

  static KERNELGATE_DEVICE Statistics Empty() { return {-FLT_MAX, 0}; }

  template <int kCount>
  static KERNELGATE_DEVICE Statistics Measure(const float (&values)[kCount]) {
    Statistics result = Empty();
#pragma unroll
    for (const float value : values) result.max = fmaxf(result.max, value);
#pragma unroll
    for (const float value : values) result.sum += device::FastExp2((value - result.max) * kLog2E);
    return result;
  }

  KERNELGATE_DEVICE Statistics Merge(const Statistics& a, const Statistics& b) const {
    const float shrink = device::FastExp2(fabsf(a.max - b.max) * -kLog2E);
    const bool a_leads = a.max > b.max;
    return {fmaxf(a.max, b.max), (a_leads ? b.sum : a.sum) * shrink + (a_leads ? a.sum : b.sum)};
  }

  KERNELGATE_DEVICE Scale Finish(const Statistics& row) const { return {row.max, alpha / row.sum}; }

  template <int kWidth>
  KERNELGATE_DEVICE Extras<kWidth> LoadExtras(int64_t /*column*/, const T* y) const {
    if (beta == 0) return {};
    return {device::Packet<T, kWidth>::Load(y)};
  }

  static KERNELGATE_DEVICE float Normalize(float x, const Scale& scale) {
    const float power = (x - scale.max) * kLog2E;
    // What FastExp2 flushes to zero is far below the range of f16, but not of the other types.
    return (std::is_same_v<T, device::Half> ? device::FastExp2(power) : exp2f(power)) *
           scale.factor;
  }

  template <int kWidth>
  KERNELGATE_DEVICE void Combine(float (&values)[kWidth], const Extras<kWidth>& extras) const {
    if (beta == 0) return;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] += beta * extras.y[i];
  }
};

bool IsEmpty(const SoftmaxArgs& args) {
  return std::count(args.extents, args.extents + args.rank, 0) > 0;
}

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

rows::Plan PlanOf(const SoftmaxArgs& args, bool aligned) {
  rows::Geometry given;
  for (int i = 0; i < args.rank; ++i) {
    rows::Axes& axes = (args.axes >> i & 1) != 0 ? given.reduced : given.kept;
    axes.Append({args.extents[i], args.x_strides[i], args.y_strides[i]});
  }
  rows::Request request;
  request.geometry = {rows::Merged(given.kept), rows::Merged(given.reduced)};
  request.element_bytes = SizeOf(args.type);
  request.statistics_bytes = sizeof(SoftmaxStatistics);
  request.aligned = aligned;
  request.may_use_workspace = true;
  return rows::MakePlan(request, CurrentLaunchTarget());
}

template <class T>
LaunchStatus SoftmaxOf(const SoftmaxArgs& args, Stream stream) {
  if (IsEmpty(args)) return LaunchStatus::Ok();
  if (!AreElementPointers({args.x, args.y}, sizeof(T))) {
    return LaunchStatus::InvalidArgument("softmax: x or y is null, or not aligned to its elements");
  }
  const rows::Plan plan = PlanOf(args, AreElementPointers({args.x, args.y}, rows::kPacketBytes));
  if (plan.workspace_bytes > 0 && (args.workspace_bytes < plan.workspace_bytes ||
                                   !AreElementPointers({args.workspace}, rows::kPacketBytes))) {
    return LaunchStatus::InvalidArgument(
        "softmax: the workspace must have SoftmaxWorkspaceBytes() bytes, aligned to 16");
  }
  return rows::LaunchRows(plan, SoftmaxOp<T>{args.alpha, args.beta},
                          {static_cast<const T*>(args.x), static_cast<T*>(args.y),
                           static_cast<SoftmaxStatistics*>(args.workspace)},
                          stream);
}

}  // namespace

int64_t SoftmaxWorkspaceBytes(const SoftmaxArgs& args) {
  if (!IsFloat(args.type) || !CheckShape(args).ok() || IsEmpty(args)) return 0;
  return std::max(PlanOf(args, true).workspace_bytes, PlanOf(args, false).workspace_bytes);
}

LaunchStatus Softmax(const SoftmaxArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckShape(args); !status.ok()) return status;
  return device::WithFloatType(
      args.type, [&](auto element) { return SoftmaxOf<decltype(element)>(args, stream); });
}

}  // namespace kernelgate::kernels
