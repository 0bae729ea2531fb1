#include <cstdint>

#include "kernelgate/kernels/norm/batchnorm.h"
#include "kernelgate/kernels/norm/batchnorm_op.h"
#include "kernelgate/kernels/norm/moments.h"
#include "kernelgate/kernels/rows/kernel.h"

namespace kernelgate::kernels {
namespace {

template <class T>
struct InferenceOp : AffineOp<T> {
  using Real = rows::RealOf<T>;
  using typename AffineOp<T>::Coefficients;
  static constexpr rows::Mode kMode = rows::Mode::kElementwise;

  struct alignas(sizeof(Real)) Statistics {};
  struct Row {
    Real gamma;
    Real beta;
    Real mean;
    Real variance;
  };

  const Real* gamma;
  const Real* beta;
  const Real* mean;
  const Real* variance;
  Real epsilon;

  KERNELGATE_DEVICE Row LoadRow(int64_t row) const {
    return {gamma[row], beta[row], mean[row], variance[row]};
  }

  KERNELGATE_DEVICE Coefficients Finalize(const Row& row, const Statistics& /*none*/,
                                          bool /*save*/) const {
    return {row.mean, row.gamma * Rsqrt(row.variance + epsilon), row.beta};
  }
};

template <class T>
LaunchStatus InferenceOf(const BatchNormInferenceArgs& args, const rows::Geometry& geometry,
                         Stream stream) {
  using Real = rows::RealOf<T>;
  if (geometry.IsEmpty()) return LaunchStatus::Ok();
  const LaunchStatus status = CheckTensors<T>(geometry, {args.x, args.y},
                                              {args.gamma, args.beta, args.mean, args.variance});
  if (!status.ok()) return status;
  const InferenceOp<T> op = {{},
                             static_cast<const Real*>(args.gamma),
                             static_cast<const Real*>(args.beta),
                             static_cast<const Real*>(args.mean),
                             static_cast<const Real*>(args.variance),
                             static_cast<Real>(args.epsilon)};
  return rows::LaunchRows(geometry, AreElementPointers({args.x, args.y}, rows::kVectorBytes), op,
                          {static_cast<const T*>(args.x), nullptr, static_cast<T*>(args.y)},
                          stream);
}

}  // namespace

LaunchStatus BatchNormInference(const BatchNormInferenceArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckEpsilon(args.epsilon); !status.ok()) return status;
  return WithBatch(args.type, args.shape, [&](auto element, const rows::Geometry& geometry) {
    return InferenceOf<decltype(element)>(args, geometry, stream);
  });
}

}  // namespace kernelgate::kernels
