#include <cstdint>

#include "kernelgate/kernels/norm/groupnorm.h"
#include "kernelgate/kernels/norm/groups.h"
#include "kernelgate/kernels/rows/reduction.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels {
namespace {

// Here a row is one channel of every pixel of every image.
template <class T>
struct WeightGradientOp {
  using Element = T;
  static constexpr int kInputs = 2;
  static constexpr bool kAnyAxes = false;

  struct alignas(8) Statistics {
    float dgamma;
    float dbeta;
  };
  struct Context {
    float mean;
    float inverse_deviation;
  };

  device::Divisor pixels;
  device::Divisor channels;
  uint32_t groups;
  const float* mean;
  const float* inverse_deviation;
  T* dgamma;
  T* dbeta;

  KERNELGATE_DEVICE Context LoadContext(int64_t channel, int64_t pixel) const {
    const uint32_t group = pixels.Quotient(static_cast<uint32_t>(pixel)) * groups +
                           channels.Quotient(static_cast<uint32_t>(channel));
    return {mean[group], inverse_deviation[group]};
  }

  static KERNELGATE_DEVICE Statistics Identity() { return {0, 0}; }

  KERNELGATE_DEVICE void Add(Statistics& sums, const rows::Sample<float>& sample,
                             const Context& group, uint32_t /*index*/) const {
    sums.dgamma += sample.dy * ((sample.x - group.mean) * group.inverse_deviation);
    sums.dbeta += sample.dy;
  }

  KERNELGATE_DEVICE Statistics Merge(const Statistics& a, const Statistics& b) const {
    return {a.dgamma + b.dgamma, a.dbeta + b.dbeta};
  }

  static KERNELGATE_DEVICE Statistics RestoreIndices(const Statistics& sums, int /*reshape_factor*/,
                                                     int /*phase*/) {
    return sums;
  }

  KERNELGATE_DEVICE void Save(int64_t channel, const Statistics& sums) const {
    rows::StoreValue(sums.dgamma, dgamma + channel);
    rows::StoreValue(sums.dbeta, dbeta + channel);
  }
};

rows::Geometry ChannelsOf(const GroupShape& shape) {
  const int64_t pixel = shape.groups * shape.channels;
  rows::Geometry geometry;
  geometry.invariant.Append({pixel, 1, 1});
  geometry.reduced.Append({shape.images * shape.pixels, pixel, pixel});
  return geometry;
}

template <class T>
LaunchStatus WeightGradientOf(const GroupNormGradientArgs& args, Stream stream) {
  const GroupShape& shape = args.shape;
  const rows::Geometry geometry = ChannelsOf(shape);
  if (geometry.invariant.Count() == 0) return LaunchStatus::Ok();
  if (!AreElementPointers({args.dgamma, args.dbeta}, sizeof(T)) ||
      (!geometry.IsEmpty() &&
       (!AreElementPointers({args.dy, args.x}, sizeof(T)) ||
        !AreElementPointers({args.mean, args.inverse_deviation}, sizeof(float))))) {
    return LaunchStatus::InvalidArgument("norm: a tensor is null, or not aligned to its elements");
  }
  if (geometry.IsEmpty()) {
    // Empty sums are zero.
    for (void* sums : {args.dgamma, args.dbeta}) {
      if (hipMemsetAsync(sums, 0, geometry.invariant.Count() * sizeof(T), stream) != hipSuccess)
        break;
    }
    return LastLaunchStatus();
  }
  const WeightGradientOp<T> op = {device::Divisor(shape.pixels),
                                  device::Divisor(shape.channels),
                                  static_cast<uint32_t>(shape.groups),
                                  args.mean,
                                  args.inverse_deviation,
                                  static_cast<T*>(args.dgamma),
                                  static_cast<T*>(args.dbeta)};
  // A vector has one context, so it must not straddle two groups.
  const bool aligned = AreElementPointers({args.dy, args.x}, rows::kVectorBytes) &&
                       shape.channels % device::kVectorWidth<T> == 0;
  return rows::LaunchReduction(geometry, aligned, op,
                               {static_cast<const T*>(args.x), static_cast<const T*>(args.dy),
                                nullptr, args.workspace, args.workspace_bytes},
                               stream);
}

}  // namespace

int64_t GroupNormWeightGradientWorkspaceBytes(const GroupNormGradientArgs& args) {
  if (!CheckGroupShape(args.shape).ok()) return 0;
  const rows::Geometry geometry = ChannelsOf(args.shape);
  return args.type == kF32
             ? rows::ReductionWorkspaceBytes<WeightGradientOp<float>>(geometry)
             : rows::ReductionWorkspaceBytes<WeightGradientOp<device::Half>>(geometry);
}

LaunchStatus GroupNormWeightGradient(const GroupNormGradientArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckGroupShape(args.shape); !status.ok()) return status;
  return device::WithFloatType(
      args.type, [&](auto element) { return WeightGradientOf<decltype(element)>(args, stream); });
}

}  // namespace kernelgate::kernels
