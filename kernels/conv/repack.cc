#include "kernelgate/kernels/conv/repack.h"

#include <algorithm>
#include <array>
#include <vector>

#include "kernelgate/kernels/conv/implicit_gemm.h"
#include "kernelgate/kernels/permute/permute.h"
#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels {
namespace {

// The axes are the image or filter, three spatial ones, the group and the channel.
using Axes = std::array<int64_t, kMaxPermuteRank>;

Axes StridesOf(const ConvTensor& t) {
  return {t.outer_stride,    t.axis_strides[0], t.axis_strides[1],
          t.axis_strides[2], t.group_stride,    t.channel_stride};
}

struct Copy {
  ConvTensor ConvProblem::* tensor;
  Axes extents;
  bool is_result;
  // The copy starts at this offset into the workspace.
  int64_t offset = 0;
};

struct Repacking {
  // This problem describes the copies, but lacks their addresses.
  ConvProblem problem;
  std::vector<Copy> copies = {};
  int64_t bytes = 0;

  void Add(Copy copy) {
    ConvTensor& tensor = problem.*copy.tensor;
    // An input with under 16 bytes of channels cannot be loaded in vectors, even if repacked.
    const bool narrow = !copy.is_result && copy.extents.back() * SizeOf(tensor.type) < 16;
    if (tensor.channel_stride == 1 || narrow || std::ranges::count(copy.extents, 0) > 0) return;
    Axes strides;
    int64_t elements = 1;
    for (int i = kMaxPermuteRank - 1; i >= 0; elements *= copy.extents[i--]) {
      if (!ProductFits(elements, copy.extents[i])) return;
      strides[i] = elements;
    }
    tensor = {tensor.type, nullptr, strides[4], strides[0], {strides[1], strides[2], strides[3]}};
    copy.offset = bytes;
    copies.push_back(copy);
    bytes += CeilDiv(elements * SizeOf(tensor.type), 256) * 256;
  }
};

// The problem must have passed conv::Check().
Repacking Plan(const ConvProblem& p) {
  const ConvAxis(&a)[kConvAxes] = p.axes;
  Repacking plan = {p};
  plan.Add({&ConvProblem::x,
            {p.images, a[0].input, a[1].input, a[2].input, p.groups, p.channels},
            p.pass == ConvPass::kBackwardData});
  plan.Add({&ConvProblem::w,
            {p.filters, a[0].taps, a[1].taps, a[2].taps, p.groups, p.channels},
            p.pass == ConvPass::kBackwardWeight});
  plan.Add({&ConvProblem::y,
            {p.images, a[0].output(), a[1].output(), a[2].output(), p.groups, p.filters},
            p.pass == ConvPass::kForward});
  return plan;
}

LaunchStatus Move(const Axes& extents, const ConvTensor& from, const ConvTensor& to,
                  Stream stream) {
  PermuteArgs args = {.type = from.type, .rank = kMaxPermuteRank, .x = from.data, .y = to.data};
  std::ranges::copy(extents, args.extents);
  std::ranges::copy(StridesOf(from), args.x_strides);
  std::ranges::copy(StridesOf(to), args.y_strides);
  return Permute(args, stream);
}

}  // namespace

LaunchStatus QueryRepackedConvWorkspace(const ConvProblem& problem, const GemmOptions& options,
                                        int64_t& workspace_bytes) {
  if (const LaunchStatus status = conv::Check(problem); !status.ok()) return status;
  const Repacking plan = Plan(problem);
  const LaunchStatus status = QueryConvWorkspace(plan.problem, options, workspace_bytes);
  workspace_bytes += plan.bytes;
  return status;
}

LaunchStatus RepackedConv(const ConvProblem& problem, const GemmOptions& options, Stream stream) {
  LaunchStatus status = conv::Check(problem);
  if (!status.ok()) return status;
  Repacking plan = Plan(problem);
  if (plan.copies.empty()) return Conv(problem, options, stream);
  if (!AreElementPointers({options.workspace}, 256) || options.workspace_bytes < plan.bytes) {
    return LaunchStatus::InvalidArgument(
        "conv: the workspace is too small for the copies, or not aligned to 256 bytes");
  }
  char* workspace = static_cast<char*>(options.workspace);
  for (const Copy& copy : plan.copies) {
    ConvTensor& packed = plan.problem.*copy.tensor;
    packed.data = workspace + copy.offset;
    if (status.ok() && !copy.is_result)
      status = Move(copy.extents, problem.*copy.tensor, packed, stream);
  }
  GemmOptions rest = options;
  rest.workspace = workspace + plan.bytes;
  rest.workspace_bytes -= plan.bytes;
  if (status.ok()) status = Conv(plan.problem, rest, stream);
  for (const Copy& copy : plan.copies) {
    if (status.ok() && copy.is_result)
      status = Move(copy.extents, plan.problem.*copy.tensor, problem.*copy.tensor, stream);
  }
  return status;
}

}  // namespace kernelgate::kernels
