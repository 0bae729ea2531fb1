// Holds the arithmetic and the argument checks that the batch norm's kernels share.
#ifndef KERNELGATE_KERNELS_NORM_BATCHNORM_OP_H_
#define KERNELGATE_KERNELS_NORM_BATCHNORM_OP_H_

#include <cmath>
#include <initializer_list>

#include "kernelgate/kernels/rows/geometry.h"
#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels {

// Computes y from x, in training and in inference.
template <class T>
struct AffineOp : rows::RowOp<T> {
  using Real = rows::RealOf<T>;

  // The mean is subtracted first. If it were folded into beta, a large mean would swamp the result.
  struct Coefficients {
    Real mean;
    Real factor;
    Real beta;
  };

  static KERNELGATE_DEVICE Real Normalize(const rows::Sample<Real>& sample,
                                          const Coefficients& coefficients) {
    return (sample.x - coefficients.mean) * coefficients.factor + coefficients.beta;
  }
};

// Calls `function` with a value of the element type and the geometry, unless the arguments are bad
// or there are no channels.
template <class Function>
LaunchStatus WithBatch(DType type, const ReductionShape& shape, Function function) {
  if (const LaunchStatus status = rows::CheckReductionShape(shape); !status.ok()) return status;
  const rows::Geometry geometry = rows::GeometryOf(shape);
  const auto call = [&](auto element) {
    return geometry.invariant.Count() == 0 ? LaunchStatus::Ok() : function(element, geometry);
  };
  if (type == kF64) return call(double{});
  if (type == kF32 || type == kF16 || type == kBF16) return device::WithFloatType(type, call);
  return LaunchStatus::Unsupported("batch norm: the element type must be f64, f32, f16 or bf16");
}

inline LaunchStatus CheckEpsilon(double epsilon) {
  if (std::isfinite(epsilon) && epsilon >= 0) return LaunchStatus::Ok();
  return LaunchStatus::InvalidArgument("batch norm: epsilon must be finite and not negative");
}

template <class T>
LaunchStatus CheckTensors(const rows::Geometry& geometry, std::initializer_list<const void*> whole,
                          std::initializer_list<const void*> of_channels,
                          std::initializer_list<const void*> optional = {}) {
  if (geometry.IsEmpty()) {
    return LaunchStatus::InvalidArgument("batch norm: an empty channel has no statistics");
  }
  constexpr int kRealBytes = sizeof(rows::RealOf<T>);
  bool good = AreElementPointers(whole, sizeof(T)) && AreElementPointers(of_channels, kRealBytes);
  for (const void* tensor : optional) good = good && IsAligned(tensor, kRealBytes);
  if (good) return LaunchStatus::Ok();
  return LaunchStatus::InvalidArgument(
      "batch norm: a tensor is null, or not aligned to its elements");
}

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_NORM_BATCHNORM_OP_H_
