#include <cstdint>

#include "kernelgate/kernels/norm/gradient_op.h"
#include "kernelgate/kernels/norm/groupnorm.h"
#include "kernelgate/kernels/norm/groups.h"
#include "kernelgate/kernels/rows/kernel.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels {
namespace {

template <class T>
struct DataGradientOp : GradientOp<T> {
  using typename GradientOp<T>::Coefficients;
  using typename GradientOp<T>::Statistics;
  static constexpr bool kVectorsAcrossRows = false;
  static constexpr bool kOperandsByColumn = true;

  struct Row {
    uint32_t weights;
    float mean;
    float inverse_deviation;
  };
  template <int kWidth>
  struct Operands {
    device::Vector<T, kWidth> gamma;
  };

  GroupWeights weights;
  const T* gamma;
  const float* mean;
  const float* inverse_deviation;

  KERNELGATE_DEVICE Row LoadRow(int64_t row) const {
    return {weights.Offset(row), mean[row], inverse_deviation[row]};
  }

  template <int kWidth>
  KERNELGATE_DEVICE Operands<kWidth> LoadOperands(const Row& row, int64_t column,
                                                  const T* /*dx*/) const {
    return {device::Vector<T, kWidth>::Load(gamma + row.weights + column)};
  }

  template <int kWidth>
  static KERNELGATE_DEVICE float ScaleGradient(float dy, const Operands<kWidth>& operands, int i) {
    return dy * operands.gamma[i];
  }

  KERNELGATE_DEVICE Coefficients Finalize(const Row& row, const Statistics& sums,
                                          bool /*save*/) const {
    return this->CoefficientsOf(sums, row.mean, row.inverse_deviation, 1);
  }
};

template <class T>
LaunchStatus DataGradientOf(const GroupNormGradientArgs& args, Stream stream) {
  const rows::Geometry geometry = GeometryOf(args.shape);
  if (geometry.IsEmpty()) return LaunchStatus::Ok();
  const std::initializer_list<const void*> tensors = {args.dy, args.x, args.gamma, args.dx};
  if (!AreElementPointers(tensors, sizeof(T)) ||
      !AreElementPointers({args.mean, args.inverse_deviation}, sizeof(float))) {
    return LaunchStatus::InvalidArgument("norm: a tensor is null, or not aligned to its elements");
  }
  const auto inverse_count = static_cast<float>(1 / static_cast<double>(geometry.reduced.Count()));
  const DataGradientOp<T> op = {{{}, inverse_count},
                                GroupWeights::Of(args.shape),
                                static_cast<const T*>(args.gamma),
                                args.mean,
                                args.inverse_deviation};
  return rows::LaunchRows(geometry, AreElementPointers(tensors, rows::kVectorBytes), op,
                          {static_cast<const T*>(args.x), static_cast<const T*>(args.dy),
                           static_cast<T*>(args.dx), args.workspace, args.workspace_bytes},
                          stream);
}

}  // namespace

int64_t GroupNormDataGradientWorkspaceBytes(const GroupNormGradientArgs& args) {
  if (!CheckGroupShape(args.shape).ok()) return 0;
  const rows::Geometry geometry = GeometryOf(args.shape);
  return args.type == kF32 ? rows::RowsWorkspaceBytes<DataGradientOp<float>>(geometry)
                           : rows::RowsWorkspaceBytes<DataGradientOp<device::Half>>(geometry);
}

LaunchStatus GroupNormDataGradient(const GroupNormGradientArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckGroupShape(args.shape); !status.ok()) return status;
  return device::WithFloatType(
      args.type, [&](auto element) { return DataGradientOf<decltype(element)>(args, stream); });
}

}  // namespace kernelgate::kernels
