// Implements the forward pass of layer and group normalisation, which share one op.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernelgate/kernels/norm/groupnorm.h"
#include "kernelgate/kernels/norm/groups.h"
#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/kernels/norm/moments.h"
#include "kernelgate/kernels/norm/narrow_groups.h"
#include "kernelgate/kernels/rows/kernel.h"
#include "kernelgate/kernels/rows/short_rows.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/fast_math.h"

namespace kernelgate::kernels {
namespace {

template <class T>
struct ForwardOp : rows::RowOp<T> {
  static constexpr bool kVectorsAcrossRows = false;
  static constexpr bool kOperandsByColumn = true;
  static constexpr int kOperandsAhead = 3;
  static constexpr int kBlocksPerCu = 3;

  using Statistics = Moments<float>;
  struct Row {
    int64_t number;
    uint32_t weight_offset;
  };
  struct Coefficients {
    float mean;
    float inverse_deviation;
  };
  template <int kWidth>
  struct Operands {
    device::Vector<T, kWidth> gamma;
    device::Vector<T, kWidth> beta;
  };

  GroupWeights weights;
  const T* gamma;
  const T* beta;
  float* mean;
  float* inverse_deviation;
  float epsilon;
  bool fast;

  KERNELGATE_DEVICE float Inverse(float x) const {
    return fast ? device::FastReciprocal(x) : 1 / x;
  }

  KERNELGATE_DEVICE Row LoadRow(int64_t row) const { return {row, weights.Offset(row)}; }

  static KERNELGATE_DEVICE Statistics Identity() { return {0, 0, 0}; }

  template <int kCount>
  static KERNELGATE_DEVICE Statistics Reduce(const Row& /*row*/,
                                             const rows::Sample<float> (&samples)[kCount]) {
    return Statistics::Of(samples);
  }

  KERNELGATE_DEVICE Statistics Merge(const Statistics& a, const Statistics& b) const {
    return Statistics::Merge(a, b, [this](float x) { return Inverse(x); });
  }

  KERNELGATE_DEVICE Coefficients Finalize(const Row& row, const Statistics& moments,
                                          bool save) const {
    const float variance = moments.squared_deviations * Inverse(moments.count) + epsilon;
    const float r = fast ? device::FastRsqrt(variance) : Rsqrt(variance);
    if (save && mean != nullptr) mean[row.number] = moments.mean;
    if (save && inverse_deviation != nullptr) inverse_deviation[row.number] = r;
    return {moments.mean, r};
  }

  template <int kWidth>
  KERNELGATE_DEVICE Operands<kWidth> LoadOperands(const Row& row, int64_t column,
                                                  const T* /*y*/) const {
    using Vector = device::Vector<T, kWidth>;
    return {Vector::Load(gamma + row.weight_offset + column),
            Vector::Load(beta + row.weight_offset + column)};
  }

  static KERNELGATE_DEVICE float Normalize(const rows::Sample<float>& sample,
                                           const Coefficients& coefficients) {
    return (sample.x - coefficients.mean) * coefficients.inverse_deviation;
  }

  template <int kWidth>
  KERNELGATE_DEVICE void Epilogue(float (&values)[kWidth], const Operands<kWidth>& operands) const {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = values[i] * operands.gamma[i] + operands.beta[i];
  }

  // A short row is in registers, so its mean can come first. It is the only group of its image.
  template <int kWidth, int kSteps, bool kManySteps>
  KERNELGATE_DEVICE void Process(rows::RowFragment<T, kWidth, kSteps, kManySteps>& fragment,
                                 T* y) const {
    const Row row = {fragment.row(), 0};
    // Gamma and beta are loaded now, so that their latency overlaps that of x. A row of 16-bit
    // vectors takes more registers once it is widened, and all of them would not fit beside it.
    constexpr int kAhead = kManySteps && kWidth > 4 ? kSteps - 1 : kSteps;
    Operands<kWidth> operands[kAhead] = {};
    fragment.ForEachStep([&](int step, int64_t column) {
      if (step < kAhead) operands[step] = LoadOperands<kWidth>(row, column, y);
    });
    const auto count = static_cast<float>(fragment.length());
    const float inverse_count = Inverse(count);
    const float row_mean = inverse_count * fragment.Sum([](float x) { return x; });
    const float squares = fragment.Sum([&](float x) { return (x - row_mean) * (x - row_mean); });
    const Coefficients coefficients =
        Finalize(row, {count, row_mean, squares}, fragment.IsLeader());
    fragment.Store(y, [&](float (&values)[kWidth], int step, int64_t column) {
#pragma unroll
      for (float& value : values) value = Normalize({value, 0}, coefficients);
      Epilogue(values, step < kAhead ? operands[step] : LoadOperands<kWidth>(row, column, y));
    });
  }
};

LaunchStatus CheckShape(const LayerNormArgs& args) {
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
  return LaunchStatus::Ok();
}

rows::Geometry GeometryOf(const LayerNormArgs& args) {
  rows::Geometry geometry;
  geometry.invariant.Append({args.m, args.x_stride, args.y_stride});
  geometry.reduced.Append({args.n, 1, 1});
  return geometry;
}

int64_t WorkspaceBytes(DType type, const rows::Geometry& geometry) {
  return type == kF32 ? rows::RowsWorkspaceBytes<ForwardOp<float>>(geometry)
                      : rows::RowsWorkspaceBytes<ForwardOp<device::Half>>(geometry);
}

// `geometry` describes x and y. args.shape only locates each row's gamma and beta.
template <class T>
LaunchStatus ForwardOf(const GroupNormArgs& args, const rows::Geometry& geometry, bool fast,
                       Stream stream) {
  if (!std::isfinite(args.epsilon) || args.epsilon < 0) {
    return LaunchStatus::InvalidArgument("norm: epsilon must be finite and not negative");
  }
  if (geometry.IsEmpty()) {
    if (geometry.invariant.Count() > 0 &&
        (args.mean != nullptr || args.inverse_deviation != nullptr)) {
      return LaunchStatus::InvalidArgument("norm: an empty row has no statistics to save");
    }
    return LaunchStatus::Ok();
  }
  const std::initializer_list<const void*> tensors = {args.x, args.y, args.gamma, args.beta};
  if (!AreElementPointers(tensors, sizeof(T)) || !IsAligned(args.mean, sizeof(float)) ||
      !IsAligned(args.inverse_deviation, sizeof(float))) {
    return LaunchStatus::InvalidArgument("norm: a tensor is null, or not aligned to its elements");
  }
  const ForwardOp<T> op = {{},
                           GroupWeights::Of(args.shape),
                           static_cast<const T*>(args.gamma),
                           static_cast<const T*>(args.beta),
                           args.mean,
                           args.inverse_deviation,
                           args.epsilon,
                           fast};
  const rows::Buffers<T> buffers = {static_cast<const T*>(args.x), nullptr, static_cast<T*>(args.y),
                                    args.workspace, args.workspace_bytes};
  const bool aligned = AreElementPointers(tensors, rows::kVectorBytes);
  if (const auto status = rows::LaunchShortRows<rows::Mode::kNormalize>(
          geometry, aligned, op, buffers.x, buffers.y, stream)) {
    return *status;
  }
  if (const auto plan = narrow_groups::MakePlan(args.shape, sizeof(T), aligned)) {
    return narrow_groups::Launch(*plan, op, buffers, stream);
  }
  return rows::LaunchRows(geometry, aligned, op, buffers, stream);
}

LaunchStatus Forward(const GroupNormArgs& args, const rows::Geometry& geometry, bool fast,
                     Stream stream) {
  return device::WithFloatType(args.type, [&](auto element) {
    return ForwardOf<decltype(element)>(args, geometry, fast, stream);
  });
}

}  // namespace

int64_t LayerNormWorkspaceBytes(const LayerNormArgs& args) {
  return CheckShape(args).ok() ? WorkspaceBytes(args.type, GeometryOf(args)) : 0;
}

LaunchStatus LayerNormForward(const LayerNormArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckShape(args); !status.ok()) return status;
  return Forward(
      {args.type, GroupShape::OfRows(args.m, args.n), args.x, args.gamma, args.beta, args.y,
       args.mean, args.inverse_deviation, args.epsilon, args.workspace, args.workspace_bytes},
      GeometryOf(args), args.reciprocal == Reciprocal::kFast, stream);
}

int64_t GroupNormWorkspaceBytes(const GroupNormArgs& args) {
  if (!CheckGroupShape(args.shape).ok()) return 0;
  int64_t bytes = WorkspaceBytes(args.type, GeometryOf(args.shape));
  for (const bool aligned : {false, true}) {
    const auto plan = narrow_groups::MakePlan(args.shape, args.type == kF32 ? 4 : 2, aligned);
    if (plan) bytes = std::max(bytes, plan->workspace_bytes());
  }
  return bytes;
}

LaunchStatus GroupNormForward(const GroupNormArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckGroupShape(args.shape); !status.ok()) return status;
  return Forward(args, GeometryOf(args.shape), /*fast=*/false, stream);
}

}  // namespace kernelgate::kernels
