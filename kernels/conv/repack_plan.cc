#include "kernelgate/kernels/conv/repack_plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernelgate/kernels/conv/implicit_gemm.h"
#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::conv {
namespace {

constexpr int64_t kVectorBytes = 16;
// A tile of a pointwise convolution cannot span two images, so smaller ones would leave much of it
// empty.
constexpr int64_t kMinImagePixels = 512;
// Merging phases adds up to three short launches, so it must save at least as many long ones.
constexpr int64_t kMinPhases = 4;
// These are rough costs on an H100, in multiply-adds: that of copying an element, and that of 3.5
// microseconds of one compute unit, which merging saves for each launch of a phase.
constexpr double kCopyCost = 512;
constexpr double kLaunchCost = 8e6;

// These are the extents or the strides of a copy, from the outermost axis inwards.
using Axes = std::array<int64_t, kMaxPermuteRank>;

PermuteArgs Permutation(const Axes& extents, const ConvTensor& from, const Axes& from_strides,
                        const ConvTensor& to, const Axes& to_strides) {
  PermuteArgs args = {.type = from.type, .rank = kMaxPermuteRank, .x = from.data, .y = to.data};
  std::ranges::copy(extents, args.extents);
  std::ranges::copy(from_strides, args.x_strides);
  std::ranges::copy(to_strides, args.y_strides);
  return args;
}

// The axes are the image or filter, three spatial ones, the group and the channel.
Axes StridesOf(const ConvTensor& t) {
  return {t.outer_stride,    t.axis_strides[0], t.axis_strides[1],
          t.axis_strides[2], t.group_stride,    t.channel_stride};
}

// The axes are the image or filter, two spatial ones in steps of their strides, the phase along
// each of those, and the channel.
Axes StridesByPhase(const ConvTensor& t, const ConvAxis (&axes)[kConvAxes]) {
  const int64_t row = t.axis_strides[1], column = t.axis_strides[2];
  return {t.outer_stride, axes[1].stride * row, axes[2].stride * column, row,
          column,         t.channel_stride};
}

// Returns whether each channel of an image is one row of whole vectors.
bool HasDensePlanes(const ConvTensor& t, const ConvProblem& p) {
  int64_t pixels = 1;
  for (int i = kConvAxes - 1; i >= 0; pixels *= p.axes[i--].input) {
    if (p.axes[i].input > 1 && t.axis_strides[i] != pixels) return false;
  }
  return (pixels | t.channel_stride | t.outer_stride) * SizeOf(t.type) % kVectorBytes == 0;
}

// Both rewrites take one group of a 16-bit type, and epilogue operands that CopyBias() can read.
bool CanRewrite(const ConvProblem& p) {
  const auto is_half = [](DType type) { return type == kF16 || type == kBF16; };
  const auto is_bias = [&](const GemmEpilogueOp& op) {
    return op.combine == GemmCombine::kNone ||
           (op.operand.row_stride == 0 && (op.operand.type == kF32 || is_half(op.operand.type)));
  };
  return p.groups == 1 && std::min({p.images, p.channels, p.filters, PixelsPerImage(p)}) > 0 &&
         std::ranges::all_of(std::array{p.x.type, p.w.type, p.y.type}, is_half) &&
         std::ranges::all_of(p.epilogue, is_bias);
}

bool IsPointwiseOnPlanes(const ConvProblem& p) {
  const auto is_pointwise = [](const ConvAxis& axis) {
    return axis.taps == 1 && axis.stride == 1 && axis.pad_before == 0 && axis.pad_after == 0;
  };
  return p.pass == ConvPass::kForward && std::ranges::all_of(p.axes, is_pointwise) &&
         PixelsPerImage(p) >= kMinImagePixels && HasDensePlanes(p.x, p) && HasDensePlanes(p.y, p);
}

// Returns the axis with a stride of 1, of which each position and each tap stands for `stride` of
// the old ones. Padding that is no whole stride adds a position, which is partly outside x.
ConvAxis MergePhases(const ConvAxis& axis) {
  ConvAxis merged = {.input = CeilDiv(axis.input + axis.pad_before % axis.stride, axis.stride),
                     .taps = axis.taps / axis.stride,
                     .pad_before = axis.pad_before / axis.stride};
  merged.pad_after = axis.output() + merged.taps - 1 - merged.input - merged.pad_before;
  return merged;
}

// The copies must be permutations. With padding that is no whole stride, the phases lie evenly
// apart only if there are two. The rank of a permutation allows for two spatial axes.
bool CanMergePhases(const ConvProblem& p) {
  const auto can_merge = [](const ConvAxis& axis) {
    return axis.dilation == 1 && axis.taps % axis.stride == 0 && axis.input % axis.stride == 0 &&
           (axis.stride == 2 || axis.pad_before % axis.stride == 0) && axis.output() > 0 &&
           MergePhases(axis).pad_after >= 0;
  };
  return p.pass == ConvPass::kBackwardData && p.axes[0].input == 1 && p.axes[0].taps == 1 &&
         std::ranges::all_of(p.axes, can_merge);
}

class RepackPlanner {
 public:
  RepackPlanner(const ConvProblem& problem, const GemmOptions& options, const gemm::Device& device)
      : p_(problem), options_(options), device_(device) {}

  Repacking Make() && {
    if (CanRewrite(p_) && IsPointwiseOnPlanes(p_)) {
      RewriteAsGemm();
    } else {
      if (CanRewrite(p_) && CanMergePhases(p_) && WorthMergingPhases()) RewriteWithoutStride();
      MoveChannelsLast();
    }
    plan_.problem = p_;
    return std::move(plan_);
  }

 private:
  void* Reserve(int64_t elements, DType type) {
    const int64_t offset = plan_.copy_bytes;
    plan_.copy_bytes += CeilDiv(elements * SizeOf(type), 256) * 256;
    const bool fits = options_.workspace != nullptr && offset <= options_.workspace_bytes;
    return fits ? static_cast<char*>(options_.workspace) + offset : nullptr;
  }

  // Replaces each operand of the epilogue by an f32 copy, which is read with these strides.
  void CopyBiases(int64_t channels, int64_t repeats, int64_t count, int64_t row_stride,
                  int64_t column_stride) {
    for (GemmEpilogueOp& op : p_.epilogue) {
      if (op.combine == GemmCombine::kNone) continue;
      auto* copy = static_cast<float*>(Reserve(count, kF32));
      plan_.biases.push_back({op.operand, channels, repeats, count, copy});
      op.operand = {kF32, copy, row_stride, column_stride};
    }
  }

  void MoveChannelsLast() {
    const ConvAxis(&a)[kConvAxes] = p_.axes;
    MoveChannelsLast(p_.x, {p_.images, a[0].input, a[1].input, a[2].input, p_.groups, p_.channels},
                     p_.pass == ConvPass::kBackwardData);
    MoveChannelsLast(p_.w, {p_.filters, a[0].taps, a[1].taps, a[2].taps, p_.groups, p_.channels},
                     p_.pass == ConvPass::kBackwardWeight);
    MoveChannelsLast(
        p_.y, {p_.images, a[0].output(), a[1].output(), a[2].output(), p_.groups, p_.filters},
        p_.pass == ConvPass::kForward);
  }

  void MoveChannelsLast(ConvTensor& tensor, const Axes& extents, bool is_result) {
    // An input with under 16 bytes of channels cannot be loaded in vectors, even if repacked.
    const bool narrow = !is_result && extents.back() * SizeOf(tensor.type) < kVectorBytes;
    if (tensor.channel_stride == 1 || narrow || std::ranges::count(extents, 0) > 0) return;
    Axes strides;
    int64_t elements = 1;
    for (int i = kMaxPermuteRank - 1; i >= 0; elements *= extents[i--]) {
      if (!ProductFits(elements, extents[i])) return;
      strides[i] = elements;
    }
    const ConvTensor copy = {tensor.type,
                             Reserve(elements, tensor.type),
                             strides[4],
                             strides[0],
                             {strides[1], strides[2], strides[3]}};
    if (is_result) {
      plan_.result = Permutation(extents, copy, strides, tensor, StridesOf(tensor));
    } else {
      plan_.inputs.push_back(Permutation(extents, tensor, StridesOf(tensor), copy, strides));
    }
    tensor = copy;
  }

  // Each image of y is the product of w and that image of x, with filters as rows and pixels as
  // columns. So neither x nor y is copied.
  void RewriteAsGemm() {
    const int64_t width = kVectorBytes / SizeOf(p_.w.type);
    if (p_.w.channel_stride != 1 || p_.w.outer_stride % width != 0) {
      const int64_t pitch = CeilDiv(p_.channels, width) * width;
      const ConvTensor copy = {p_.w.type, Reserve(p_.filters * pitch, p_.w.type), 0, pitch};
      plan_.inputs.push_back(Permutation({p_.filters, 1, 1, 1, 1, p_.channels}, p_.w,
                                         StridesOf(p_.w), copy, StridesOf(copy)));
      p_.w = copy;
    }
    // Hopper's fast epilogue broadcasts along a row only in f32. The values lie two apart, or it
    // would take the operand for a column-major matrix, and prefetch it again for every column.
    CopyBiases(p_.filters, /*repeats=*/2, 2 * p_.filters, /*row_stride=*/2, /*column_stride=*/0);
    plan_.gemm = {.m = p_.filters,
                  .n = PixelsPerImage(p_),
                  .k = p_.channels,
                  .batches = p_.images,
                  .a = {p_.w.type, p_.w.data, p_.w.outer_stride},
                  .b = {p_.x.type, p_.x.data, p_.x.channel_stride, false, p_.x.outer_stride},
                  .alpha = p_.alpha,
                  .epilogue = {p_.epilogue[0], p_.epilogue[1]},
                  .c = {p_.y.type, p_.y.data, p_.y.channel_stride, 1, p_.y.outer_stride}};
  }

  int64_t Phases() const { return p_.axes[1].stride * p_.axes[2].stride; }

  // Weighs the launches that merging saves against the border and the copies that it adds.
  bool WorthMergingPhases() const {
    const int64_t phases = Phases(), taps = p_.axes[1].taps * p_.axes[2].taps;
    const auto weights = static_cast<double>(p_.filters * taps * p_.channels);
    const int64_t pixels = p_.images * PixelsPerImage(p_);
    const int64_t border =
        p_.images * MergePhases(p_.axes[1]).input * MergePhases(p_.axes[2]).input - pixels / phases;
    double copied = p_.w.channel_stride == 1 && taps > phases ? weights : 0;
    if (p_.x.channel_stride == 1) {
      // On Hopper a phase with a bias takes the generic epilogue, which is slower than a copy of x.
      // The merged phases avoid it if TMA can store them.
      if (!device_.wgmma || !options_.allow_wgmma) {
        copied += static_cast<double>(pixels * p_.channels);
      } else if (!HasEpilogue(p_) || phases * p_.channels * SizeOf(p_.x.type) % kVectorBytes != 0) {
        return false;
      }
    }
    return phases >= kMinPhases &&
           weights * static_cast<double>(border) + kCopyCost * copied <=
               kLaunchCost * static_cast<double>((phases - 1) * device_.compute_units);
  }

  // This is a sub-pixel convolution. The phases become further channels of one dgrad with a stride
  // of 1, and the copy of its result interleaves them, as a pixel shuffle does.
  void RewriteWithoutStride() {
    const ConvAxis(&axes)[kConvAxes] = p_.axes;
    const ConvAxis rows = MergePhases(axes[1]), columns = MergePhases(axes[2]);
    const int64_t phases = Phases(), channels = phases * p_.channels;
    // The phases are innermost if w holds them so already. That would scatter the reads of a result
    // with a border.
    const bool phases_last =
        p_.w.channel_stride == phases && axes[1].pad_before == 0 && axes[2].pad_before == 0;
    const int64_t phase_stride = phases_last ? 1 : p_.channels;
    const auto packed = [&](int64_t height, int64_t width) -> Axes {
      return {height * width * channels,     width * channels, channels,
              axes[2].stride * phase_stride, phase_stride,     phases_last ? phases : 1};
    };
    const auto tensor = [](DType type, void* data, const Axes& strides) -> ConvTensor {
      return {type, data, 0, strides[0], {0, strides[1], strides[2]}};
    };

    const Axes w_extents = {p_.filters,     rows.taps,      columns.taps,
                            axes[1].stride, axes[2].stride, p_.channels};
    const Axes w_from = StridesByPhase(p_.w, axes), w_to = packed(rows.taps, columns.taps);
    ConvTensor w = tensor(p_.w.type, p_.w.data, w_to);
    bool in_place = true;
    for (int i = 0; i < kMaxPermuteRank; ++i)
      in_place = in_place && (w_extents[i] == 1 || w_from[i] == w_to[i]);
    if (!in_place) {
      w.data = Reserve(p_.filters * w.outer_stride, w.type);
      plan_.inputs.push_back(Permutation(w_extents, p_.w, w_from, w, w_to));
    }

    Axes x_from = packed(rows.input, columns.input);
    const ConvTensor x = tensor(p_.x.type, Reserve(p_.images * x_from[0], p_.x.type), x_from);
    ConvTensor cropped = x;
    for (const int i : {1, 2}) {
      if (axes[i].pad_before % axes[i].stride == 0) continue;
      // x starts at the second phase of a position, and goes on with the first of the next.
      Offset(cropped, x_from[i + 2]);
      x_from[i + 2] = x_from[i] - x_from[i + 2];
    }
    plan_.result =
        Permutation({p_.images, axes[1].input / axes[1].stride, axes[2].input / axes[2].stride,
                     axes[1].stride, axes[2].stride, p_.channels},
                    cropped, x_from, p_.x, StridesByPhase(p_.x, axes));

    CopyBiases(p_.channels, phases_last ? phases : 1, channels, /*row_stride=*/0,
               /*column_stride=*/1);
    p_.channels = channels;
    p_.axes[1] = rows;
    p_.axes[2] = columns;
    p_.x = x;
    p_.w = w;
  }

  ConvProblem p_;
  const GemmOptions& options_;
  const gemm::Device& device_;
  Repacking plan_;
};

}  // namespace

Repacking PlanRepacking(const ConvProblem& problem, const GemmOptions& options,
                        const gemm::Device& device) {
  return RepackPlanner(problem, options, device).Make();
}

}  // namespace kernelgate::kernels::conv
