#include <cstdint>

#include "kernelgate/kernels/norm/batchnorm.h"
#include "kernelgate/kernels/norm/batchnorm_op.h"
#include "kernelgate/kernels/norm/gradient_op.h"
#include "kernelgate/kernels/rows/kernel.h"

namespace kernelgate::kernels {
namespace {

// Gamma is constant along a row, so the two sums that dx needs are dbeta and dgamma too.
template <class T>
struct BatchGradientOp : GradientOp<T> {
  using Real = rows::RealOf<T>;
  using typename GradientOp<T>::Coefficients;
  using typename GradientOp<T>::Statistics;
  static constexpr int kBlocksPerCu = 3;

  struct Row {
    int64_t channel;
    Real gamma;
    Real mean;
    Real inverse_deviation;
  };

  const Real* gamma;
  const Real* mean;
  const Real* inverse_deviation;
  Real* dgamma;
  Real* dbeta;

  KERNELGATE_DEVICE Row LoadRow(int64_t row) const {
    return {row, gamma[row], mean[row], inverse_deviation[row]};
  }

  KERNELGATE_DEVICE Coefficients Finalize(const Row& row, const Statistics& sums, bool save) const {
    if (save) {
      dgamma[row.channel] = sums.centred * row.inverse_deviation;
      dbeta[row.channel] = sums.plain;
    }
    return this->CoefficientsOf(sums, row.mean, row.inverse_deviation, row.gamma);
  }
};

template <class T>
LaunchStatus GradientOf(const BatchNormGradientArgs& args, const rows::Geometry& geometry,
                        Stream stream) {
  using Real = rows::RealOf<T>;
  const std::initializer_list<const void*> whole = {args.dy, args.x, args.dx};
  const LaunchStatus status = CheckTensors<T>(
      geometry, whole, {args.gamma, args.mean, args.inverse_deviation, args.dgamma, args.dbeta});
  if (!status.ok()) return status;
  const auto inverse_count = static_cast<Real>(1 / static_cast<double>(geometry.reduced.Count()));
  const BatchGradientOp<T> op = {{{}, inverse_count},
                                 static_cast<const Real*>(args.gamma),
                                 static_cast<const Real*>(args.mean),
                                 static_cast<const Real*>(args.inverse_deviation),
                                 static_cast<Real*>(args.dgamma),
                                 static_cast<Real*>(args.dbeta)};
  return rows::LaunchRows(geometry, AreElementPointers(whole, rows::kVectorBytes), op,
                          {static_cast<const T*>(args.x), static_cast<const T*>(args.dy),
                           static_cast<T*>(args.dx), args.workspace, args.workspace_bytes},
                          stream);
}

}  // namespace

int64_t BatchNormGradientWorkspaceBytes(const BatchNormGradientArgs& args) {
  int64_t bytes = 0;
  const auto measure = [&](auto element, const rows::Geometry& geometry) {
    bytes = rows::RowsWorkspaceBytes<BatchGradientOp<decltype(element)>>(geometry);
    return LaunchStatus::Ok();
  };
  return WithBatch(args.type, args.shape, measure).ok() ? bytes : 0;
}

LaunchStatus BatchNormGradient(const BatchNormGradientArgs& args, Stream stream) {
  return WithBatch(args.type, args.shape, [&](auto element, const rows::Geometry& geometry) {
    return GradientOf<decltype(element)>(args, geometry, stream);
  });
}

}  // namespace kernelgate::kernels
