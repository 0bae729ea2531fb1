#include "kernelgate/kernels/conv/conv.h"

#include <algorithm>
#include <initializer_list>

#include "kernelgate/kernels/conv/implicit_gemm.h"
#include "kernelgate/kernels/conv/plan.h"
#include "kernelgate/kernels/gemm/execute.h"

namespace kernelgate::kernels {
namespace {

constexpr int64_t kMaxCount = (int64_t{1} << 30) - 1;

bool CountFits(std::initializer_list<int64_t> factors) {
  int64_t product = 1;
  for (const int64_t factor : factors) {
    product *= std::clamp<int64_t>(factor, 1, kMaxCount + 1);
    if (product > kMaxCount) return false;
  }
  return true;
}

bool StridesFit(const ConvTensor& tensor, int64_t groups, int64_t outer, int64_t channels,
                const int64_t (&extents)[kConvAxes]) {
  bool fits = ProductFits(groups, tensor.group_stride) && ProductFits(outer, tensor.outer_stride) &&
              ProductFits(channels, tensor.channel_stride);
  for (int i = 0; i < kConvAxes; ++i)
    fits = fits && ProductFits(extents[i], tensor.axis_strides[i]);
  return fits;
}

bool FiltersArePacked(const ConvProblem& problem) {
  int64_t stride = problem.channels;
  bool packed = problem.channels <= 1 || problem.w.channel_stride == 1;
  for (int i = kConvAxes - 1; i >= 0; stride *= problem.axes[i--].taps) {
    packed = packed && (problem.axes[i].taps == 1 || problem.w.axis_strides[i] == stride);
  }
  return packed || problem.channels == 0;
}

}  // namespace

LaunchStatus conv::Check(const ConvProblem& problem) {
  if (std::min({problem.images, problem.groups, problem.channels, problem.filters}) < 0) {
    return LaunchStatus::InvalidArgument(
        "conv: images, groups, channels and filters must not be negative");
  }
  int64_t padded[kConvAxes], taps[kConvAxes];
  for (int i = 0; i < kConvAxes; ++i) {
    const ConvAxis& axis = problem.axes[i];
    if (std::min({axis.taps, axis.stride, axis.dilation}) < 1 ||
        std::min({axis.input, axis.pad_before, axis.pad_after}) < 0) {
      return LaunchStatus::InvalidArgument(
          "conv: taps, strides and dilations must be positive, and sizes and padding not negative");
    }
    if (std::max({axis.input, axis.pad_before, axis.pad_after, axis.stride}) > kMaxCount / 4 ||
        !CountFits({axis.taps, axis.dilation})) {
      return LaunchStatus::Unsupported("conv: an axis must be shorter than 2^28");
    }
    padded[i] = std::max(axis.input + axis.pad_before + axis.pad_after, axis.stride);
    taps[i] = std::max(axis.taps, axis.stride);
  }
  const ConvAxis(&axes)[kConvAxes] = problem.axes;
  if (!CountFits({problem.images, padded[0], padded[1], padded[2]}) ||
      !CountFits({std::max(problem.channels, problem.filters), axes[0].taps, axes[1].taps,
                  axes[2].taps})) {
    return LaunchStatus::Unsupported(
        "conv: the padded pixels, and the taps times the channels or filters, must be below 2^30");
  }
  if (!StridesFit(problem.x, problem.groups, problem.images, problem.channels, padded) ||
      !StridesFit(problem.w, problem.groups, problem.filters, problem.channels, taps) ||
      !StridesFit(problem.y, problem.groups, problem.images, problem.filters, padded)) {
    return LaunchStatus::InvalidArgument(
        "conv: a stride is negative, or a tensor spans more than 2^48 elements");
  }
  const bool by_pixel = std::ranges::any_of(
      problem.epilogue, [](const GemmEpilogueOp& op) { return op.operand.row_stride != 0; });
  if (HasEpilogue(problem) && problem.pass != ConvPass::kForward &&
      (by_pixel || problem.pass == ConvPass::kBackwardWeight)) {
    return LaunchStatus::Unsupported(
        "conv: w's gradient has no epilogue, and that of x's must be the same for every pixel");
  }
  if (problem.pass == ConvPass::kBackwardWeight && !FiltersArePacked(problem)) {
    return LaunchStatus::Unsupported("conv: the weights' gradient must be packed, channels last");
  }
  // Each phase takes a launch.
  constexpr int64_t kMaxPhases = 4096;
  int64_t phases = 1;
  for (const ConvAxis& axis : axes) phases *= std::min(axis.stride, axis.input);
  if (problem.pass == ConvPass::kBackwardData && phases > kMaxPhases) {
    return LaunchStatus::Unsupported(
        "conv: for x's gradient, the product of the strides must be at most 4096");
  }
  if (problem.x.type == kF64 || problem.y.type == kF64)
    return LaunchStatus::Unsupported("conv: there is no f64 kernel");
  return LaunchStatus::Ok();
}

LaunchStatus QueryConvWorkspace(const ConvProblem& problem, const GemmOptions& options,
                                int64_t& workspace_bytes) {
  workspace_bytes = 0;
  if (const LaunchStatus status = conv::Check(problem); !status.ok()) return status;
  const conv::Plan plan =
      conv::MakePlan(problem, {.allow_wgmma = options.allow_wgmma, .workspace_bytes = INT64_MAX},
                     gemm::CurrentDevice());
  for (const gemm::Problem& part : plan.gemms) {
    int64_t bytes = 0;
    if (const LaunchStatus status = gemm::QueryWorkspace({part}, options, bytes); !status.ok())
      return status;
    workspace_bytes = std::max(workspace_bytes, plan.copy_bytes + bytes);
  }
  return LaunchStatus::Ok();
}

LaunchStatus Conv(const ConvProblem& problem, const GemmOptions& options, Stream stream) {
  LaunchStatus status = conv::Check(problem);
  if (status.ok()) status = gemm::CheckWorkspace(options);
  if (!status.ok()) return status;
  const conv::Plan plan = conv::MakePlan(problem, options, gemm::CurrentDevice());
  const auto is_bad = [](const conv::Padding& padding) {
    return !AreElementPointers({padding.tensor.data}, 2);
  };
  if (std::ranges::any_of(plan.inputs, is_bad) || (plan.result && is_bad(*plan.result)) ||
      (plan.zeroed_bytes > 0 && problem.x.data == nullptr)) {
    return LaunchStatus::InvalidArgument("conv: a pointer is null, or not aligned to its elements");
  }
  GemmOptions rest = options;
  rest.workspace = static_cast<char*>(options.workspace) + plan.copy_bytes;
  rest.workspace_bytes -= plan.copy_bytes;
  if (plan.zeroed_bytes > 0) status = conv::Zero(problem.x.data, plan.zeroed_bytes, stream);
  if (status.ok() && !plan.inputs.empty()) {
    status = Pad(plan.inputs, stream);
    rest.dependent_launch = true;
  }
  for (const gemm::Problem& part : plan.gemms) {
    if (status.ok()) status = gemm::Execute({part}, rest, stream);
    rest.dependent_launch = true;
  }
  return status.ok() && plan.result ? Unpad(*plan.result, stream) : status;
}

}  // namespace kernelgate::kernels
