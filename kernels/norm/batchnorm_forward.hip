#include <cstdint>

#include "kernelgate/kernels/norm/batchnorm.h"
#include "kernelgate/kernels/norm/batchnorm_op.h"
#include "kernelgate/kernels/norm/moments.h"
#include "kernelgate/kernels/rows/kernel.h"

namespace kernelgate::kernels {
namespace {

template <class T>
struct TrainingOp : AffineOp<T> {
  using Real = rows::RealOf<T>;
  using Statistics = Moments<Real>;
  using typename AffineOp<T>::Coefficients;
  static constexpr int kBlocksPerCu = 3;

  struct Row {
    int64_t channel;
    Real gamma;
    Real beta;
  };

  const Real* gamma;
  const Real* beta;
  Real* mean;
  Real* inverse_deviation;
  Real* running_mean;
  Real* running_variance;
  Real momentum;
  Real epsilon;
  // These are 1 / count and 1 / (count - 1).
  Real biased;
  Real unbiased;

  KERNELGATE_DEVICE Row LoadRow(int64_t row) const { return {row, gamma[row], beta[row]}; }

  static KERNELGATE_DEVICE Statistics Identity() { return {0, 0, 0}; }

  template <int kCount>
  static KERNELGATE_DEVICE Statistics Reduce(const Row& /*row*/,
                                             const rows::Sample<Real> (&samples)[kCount]) {
    return Statistics::Of(samples);
  }

  KERNELGATE_DEVICE Statistics Merge(const Statistics& a, const Statistics& b) const {
    return Statistics::Merge(a, b, [](Real x) { return 1 / x; });
  }

  KERNELGATE_DEVICE void Update(Real* running, int64_t channel, Real value) const {
    if (running != nullptr) running[channel] = (1 - momentum) * running[channel] + momentum * value;
  }

  KERNELGATE_DEVICE Coefficients Finalize(const Row& row, const Statistics& moments,
                                          bool save) const {
    const Real r = Rsqrt(moments.squared_deviations * biased + epsilon);
    if (save) {
      if (mean != nullptr) mean[row.channel] = moments.mean;
      if (inverse_deviation != nullptr) inverse_deviation[row.channel] = r;
      Update(running_mean, row.channel, moments.mean);
      Update(running_variance, row.channel, moments.squared_deviations * unbiased);
    }
    return {moments.mean, row.gamma * r, row.beta};
  }
};

template <class T>
LaunchStatus ForwardOf(const BatchNormArgs& args, const rows::Geometry& geometry, Stream stream) {
  using Real = rows::RealOf<T>;
  const LaunchStatus status = CheckTensors<T>(
      geometry, {args.x, args.y}, {args.gamma, args.beta},
      {args.mean, args.inverse_deviation, args.running_mean, args.running_variance});
  if (!status.ok()) return status;
  const auto count = static_cast<double>(geometry.reduced.Count());
  if (args.running_variance != nullptr && count < 2) {
    return LaunchStatus::InvalidArgument(
        "batch norm: a running variance needs two values or more in each channel");
  }
  const TrainingOp<T> op = {{},
                            static_cast<const Real*>(args.gamma),
                            static_cast<const Real*>(args.beta),
                            static_cast<Real*>(args.mean),
                            static_cast<Real*>(args.inverse_deviation),
                            static_cast<Real*>(args.running_mean),
                            static_cast<Real*>(args.running_variance),
                            static_cast<Real>(args.momentum),
                            static_cast<Real>(args.epsilon),
                            static_cast<Real>(1 / count),
                            static_cast<Real>(count < 2 ? 0 : 1 / (count - 1))};
  return rows::LaunchRows(geometry, AreElementPointers({args.x, args.y}, rows::kVectorBytes), op,
                          {static_cast<const T*>(args.x), nullptr, static_cast<T*>(args.y),
                           args.workspace, args.workspace_bytes},
                          stream);
}

}  // namespace

int64_t BatchNormWorkspaceBytes(const BatchNormArgs& args) {
  int64_t bytes = 0;
  const auto measure = [&](auto element, const rows::Geometry& geometry) {
    bytes = rows::RowsWorkspaceBytes<TrainingOp<decltype(element)>>(geometry);
    return LaunchStatus::Ok();
  };
  return WithBatch(args.type, args.shape, measure).ok() ? bytes : 0;
}

LaunchStatus BatchNormForward(const BatchNormArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckEpsilon(args.epsilon); !status.ok()) return status;
  if (!(args.momentum >= 0 && args.momentum <= 1)) {
    return LaunchStatus::InvalidArgument("batch norm: momentum must be from 0 to 1");
  }
  return WithBatch(args.type, args.shape, [&](auto element, const rows::Geometry& geometry) {
    return ForwardOf<decltype(element)>(args, geometry, stream);
  });
}

}  // namespace kernelgate::kernels
