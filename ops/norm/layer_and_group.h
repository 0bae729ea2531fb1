// Holds the parameters and the backward definitions that the layernorm and groupnorm ops share.
#ifndef KERNELGATE_OPS_NORM_LAYER_AND_GROUP_H_
#define KERNELGATE_OPS_NORM_LAYER_AND_GROUP_H_

#include <cstdint>
#include <optional>

#include "kernelgate/kernels/norm/groupnorm.h"
#include "kernelgate/ops/norm/reference.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {

inline constexpr char kMisalignHelp[] =
    "elements by which each tensor starts off an aligned address";
inline constexpr char kCkLayerNormShapes[][32] = {"m=256 n=256", "m=1024 n=1024", "m=4096 n=4096"};
inline constexpr char kCkGroupNormShapes[] = "shape=1x16x16x32x40,2x64x64x64x64,2x64x64x128x128";

inline Op& DeclareLayers(Op& op) {
  return op.Types({kF32, kF16, kBF16}).Size("m", "rows").Size("n", "length of each row");
}

inline Op& DeclareGroups(Op& op) {
  return op.Types({kF32, kF16, kBF16})
      .List("shape", "images x height x width x groups x channels in a group")
      .Size("misalign", kMisalignHelp, 0);
}

inline Norm LayerNormOf(const Params& p) {
  return {p.type(), {p["m"], p["n"]}, {0}, {1}, p.type(), 1e-4f, p["misalign"]};
}

// Returns nothing if the shape is bad, and tells `q` why.
inline std::optional<Norm> GroupNormOf(const Params& p, Problem& q) {
  if (p.List("shape").size() != 5) {
    q.Invalid("shape must have 5 axes: N x H x W x G x C");
    return std::nullopt;
  }
  return Norm{p.type(), p.List("shape"), {0, 3}, {3, 4}, p.type(), 1e-6f, p["misalign"]};
}

inline kernels::GroupShape GroupShapeOf(const Norm& norm) {
  const Shape& shape = norm.shape;
  if (shape.size() == 2) return kernels::GroupShape::OfRows(shape[0], shape[1]);
  return {shape[0], CountOf({shape[1], shape[2]}), shape[3], shape[4]};
}

inline void Bind(const GradientInputs& in, const Tensor& workspace,
                 kernels::GroupNormGradientArgs& args) {
  args.dy = in.dy.device();
  args.x = in.x.device();
  args.mean = in.mean.device<float>();
  args.inverse_deviation = in.inverse_deviation.device<float>();
  args.workspace = workspace.device();
}

inline void DefineDataGradient(const Norm& norm, Problem& q) {
  const GradientInputs in = DeclareGradientInputs(q, norm);
  const Tensor gamma = norm.Weights(q, "gamma");
  const Tensor dx = norm.Output(q, "dx");
  ExpectDataGradient(q, in, gamma, dx);

  kernels::GroupNormGradientArgs args = {.type = norm.type, .shape = GroupShapeOf(norm)};
  args.workspace_bytes = kernels::GroupNormDataGradientWorkspaceBytes(args);
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  q.Launch([=](Stream stream) mutable {
    Bind(in, workspace, args);
    args.gamma = gamma.device();
    args.dx = dx.device();
    return kernels::GroupNormDataGradient(args, stream);
  });
}

inline void DefineWeightGradient(const Norm& norm, Problem& q) {
  const GradientInputs in = DeclareGradientInputs(q, norm);
  const std::pair<Tensor, Tensor> sums = ExpectWeightGradients(q, in);

  kernels::GroupNormGradientArgs args = {.type = norm.type, .shape = GroupShapeOf(norm)};
  args.workspace_bytes = kernels::GroupNormWeightGradientWorkspaceBytes(args);
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  q.Launch([=](Stream stream) mutable {
    Bind(in, workspace, args);
    args.dgamma = sums.first.device();
    args.dbeta = sums.second.device();
    return kernels::GroupNormWeightGradient(args, stream);
  });
}

}  // namespace kernelgate

#endif  // KERNELGATE_OPS_NORM_LAYER_AND_GROUP_H_
