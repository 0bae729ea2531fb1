#include "kernelgate/kernels/conv/plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernelgate/kernels/conv/implicit_gemm.h"
#include "kernelgate/kernels/gemm/check.h"
#include "kernelgate/kernels/gemm/layouts.h"

namespace kernelgate::kernels::conv {
namespace {

// A vector and a k-tile of the wgmma mainloop have this many 16-bit elements.
constexpr int64_t kVector = 8;
constexpr int64_t kTileK = 64;
// Less work than this for each compute unit is not worth another launch. A tile is at least 64
// wide, so narrower problems count as that wide.
constexpr double kMinMultiplyAdds = 65536;
// An aligned tensor is copied only if each compute unit has this many pixels to compute.
constexpr int64_t kMinPixels = 128;

int64_t RoundUp(int64_t count, int64_t multiple) { return CeilDiv(count, multiple) * multiple; }
int64_t Taps(const ConvProblem& p) { return p.axes[0].taps * p.axes[1].taps * p.axes[2].taps; }
int64_t OutputPixels(const ConvProblem& p) {
  return p.images * p.axes[0].output() * p.axes[1].output() * p.axes[2].output();
}

bool HasWholeVectors(const ConvTensor& t, int64_t channels) {
  const int64_t strides =
      t.outer_stride | t.axis_strides[0] | t.axis_strides[1] | t.axis_strides[2];
  return t.channel_stride == 1 && (strides | channels) % kVector == 0;
}

// Other layouts of many channels need a transposing copy, which is the job of RepackedConv().
bool CanPad(const ConvTensor& t, int64_t channels) {
  return SizeOf(t.type) == 2 && (t.channel_stride == 1 || channels < kVector);
}

bool WorthPadding(const ConvProblem& p, const gemm::Device& device) {
  const double multiply_adds = static_cast<double>(OutputPixels(p) * RoundUp(p.filters, kTileK)) *
                               static_cast<double>(RoundUp(Taps(p) * p.channels, kTileK));
  return p.groups == 1 && SizeOf(p.w.type) == 2 &&
         (p.pass == ConvPass::kBackwardData || CanPad(p.x, p.channels)) &&
         (p.pass == ConvPass::kForward || CanPad(p.y, p.filters)) &&
         std::ranges::all_of(p.axes, [](const ConvAxis& axis) { return axis.input > 0; }) &&
         multiply_adds >= kMinMultiplyAdds * device.compute_units;
}

bool TmaLoads(const gemm::Problem& p) {
  const DType type = p.a.type == kBF8 ? kF8 : p.a.type;
  return p.k == 0 || (CanUseTma(p, gemm::Side::kA, type) && CanUseTma(p, gemm::Side::kB, type));
}

// Rewrites a problem step by step so that it reads padded copies.
class Planner {
 public:
  // With `tma`, the plan is made for Hopper's im2col loads, and fails if TMA cannot do them.
  Planner(const ConvProblem& problem, const GemmOptions& options, const gemm::Device& device,
          bool tma)
      : p_(problem), options_(options), device_(device), tma_(tma) {
    // An axis of one tap may have any stride, as in NCHW, which must not make w look unaligned.
    for (int i = 0; i < kConvAxes; ++i) {
      if (p_.axes[i].taps == 1) p_.w.axis_strides[i] = 0;
    }
  }

  std::optional<Plan> Make() && {
    if (WorthPadding(p_, device_)) {
      if (ShouldRunAsFprop()) RewriteAsFprop();
      if (p_.pass != ConvPass::kForward && !HasWholeVectors(p_.y, p_.filters)) PadY();
      p_.pass == ConvPass::kBackwardData ? PadWeightsByTap() : PadChannels();
    }
    if (!fits_) return std::nullopt;
    plan_.gemms = ToImplicitGemms(p_);
    if (tma_ && !RoundChannelsForTma()) return std::nullopt;
    if (p_.pass == ConvPass::kBackwardData) ReplaceEmptyPhases();
    return std::move(plan_);
  }

 private:
  // Returns the copy as a tensor.
  ConvTensor AddCopy(Padding padding, bool is_result = false) {
    if (padding.pitch > device::Divisor::kMax / padding.line_count()) {
      fits_ = false;
      return padding.tensor;
    }
    const int64_t offset = plan_.copy_bytes;
    plan_.copy_bytes += RoundUp(padding.line_count() * padding.pitch * 2, 256);
    fits_ = fits_ && plan_.copy_bytes <= options_.workspace_bytes;
    if (fits_ && options_.workspace != nullptr)
      padding.copy = static_cast<char*>(options_.workspace) + offset;
    (is_result ? plan_.result.emplace() : plan_.inputs.emplace_back()) = padding;
    const int64_t plane = padding.lines.counts[2] * padding.pitch;
    return {.type = padding.tensor.type,
            .data = padding.copy,
            .outer_stride = padding.lines.counts[1] * plane,
            .axis_strides = {plane, padding.pitch, padding.padded_channels}};
  }

  bool HasManyPixels() const {
    const int64_t inputs = p_.images * PixelsPerImage(p_);
    return (p_.pass == ConvPass::kBackwardData ? inputs : OutputPixels(p_)) >=
           kMinPixels * device_.compute_units;
  }

  // Returns the channels of a pixel in a copy. TMA is faster on whole cache lines, so those are
  // used where they add at most an eighth.
  int64_t PadPixel(int64_t channels) const {
    const int64_t lines = RoundUp(channels, kTileK);
    return tma_ && 8 * (lines - channels) <= channels ? lines : RoundUp(channels, kVector);
  }

  // Where w is copied anyway, each of its taps gets whole k-tiles, so that it is a plain matrix.
  int64_t PadTap(int64_t channels, int64_t taps) {
    rounded_weights_ = tma_ && taps > 1 && channels % kTileK != 0;
    return rounded_weights_ ? RoundUp(channels, kTileK) : channels;
  }

  void PadY() {
    const ConvAxis(&axes)[kConvAxes] = p_.axes;
    const int64_t filters = PadPixel(p_.filters);
    p_.y = AddCopy({p_.y,
                    {{p_.images, axes[0].output(), axes[1].output()}, axes[2].output(), p_.filters},
                    filters,
                    axes[2].output() * filters});
  }

  // Dgrad sums over the filters, so the copy of w is [taps][filters][channels].
  void PadWeightsByTap() {
    const ConvTensor w = p_.w;
    const int64_t channels = PadPixel(p_.channels);
    if (HasWholeVectors(w, p_.channels | p_.filters) &&
        (channels == p_.channels || !HasManyPixels()))
      return;
    const int64_t filters = RoundUp(p_.filters, kVector);
    ConvTensor by_tap = w;
    by_tap.outer_stride = w.axis_strides[0];
    std::ranges::copy(std::array{w.axis_strides[1], w.axis_strides[2], w.outer_stride},
                      by_tap.axis_strides);
    const ConvTensor copy =
        AddCopy({by_tap,
                 {{p_.axes[0].taps, p_.axes[1].taps, p_.axes[2].taps}, p_.filters, p_.channels},
                 channels,
                 PadTap(filters, Taps(p_)) * channels});
    p_.w = {.type = w.type,
            .data = copy.data,
            .outer_stride = channels,
            .axis_strides = {copy.outer_stride, copy.axis_strides[0], copy.axis_strides[1]}};
    p_.filters = filters;
  }

  // With a stride of 1, dgrad is fprop of dy with the weights flipped and transposed. In that form
  // few filters can have their taps merged.
  bool ShouldRunAsFprop() const {
    return p_.pass == ConvPass::kBackwardData && p_.filters < (tma_ ? kTileK : kVector) &&
           Taps(p_) > 1 && HasManyPixels() &&
           std::ranges::all_of(p_.axes, [](const ConvAxis& axis) {
             return axis.stride == 1 &&
                    std::max(axis.pad_before, axis.pad_after) <= (axis.taps - 1) * axis.dilation;
           });
  }

  void RewriteAsFprop() {
    p_.pass = ConvPass::kForward;
    std::swap(p_.x, p_.y);
    std::swap(p_.channels, p_.filters);
    std::swap(p_.w.channel_stride, p_.w.outer_stride);
    for (int i = 0; i < kConvAxes; ++i) {
      ConvAxis& axis = p_.axes[i];
      const int64_t reach = (axis.taps - 1) * axis.dilation;
      axis = {axis.output(),         axis.taps, 1, axis.dilation, reach - axis.pad_before,
              reach - axis.pad_after};
      Offset(p_.w, (axis.taps - 1) * p_.w.axis_strides[i]);
      p_.w.axis_strides[i] *= -1;
    }
    must_copy_weights_ = true;
  }

  int64_t PixelOfX() const {
    return HasWholeVectors(p_.x, p_.channels) ? p_.channels : PadPixel(p_.channels);
  }

  // Returns whether x can have its taps merged in place.
  bool HasDenseUnpaddedLines() const {
    return HasWholeVectors(p_.x, p_.channels) && p_.x.axis_strides[2] == p_.channels &&
           p_.axes[2].pad_before == 0 && p_.axes[2].pad_after == 0;
  }

  // The taps along the last axis read neighbouring pixels, so they can count as the channels of a
  // single tap. Few channels then fill their k-tiles better. x must hold that axis's padding.
  bool ShouldMergeTaps() const {
    const ConvAxis& last = p_.axes[2];
    if (last.taps == 1 || last.dilation != 1) return false;
    if (!tma_) return p_.channels < kVector;
    const int64_t merged = CeilDiv(last.taps * PixelOfX(), kTileK);
    const int64_t separate = last.taps * CeilDiv(p_.channels, kTileK);
    if (!HasWholeVectors(p_.x, p_.channels) || HasDenseUnpaddedLines()) return merged < separate;
    return 3 * merged <= 2 * separate && HasManyPixels();
  }

  // Pads x and w, which is the result in wgrad, to whole vectors of channels.
  void PadChannels() {
    const ConvAxis(&axes)[kConvAxes] = p_.axes;
    const ConvAxis last = axes[2];
    const bool merge = ShouldMergeTaps();
    // Half a vector is enough for a pixel if each output's merged taps start on a whole one.
    const bool halves = merge && p_.channels <= kVector / 2 && last.stride % 2 == 0;
    const int64_t pixel = halves ? kVector / 2 : PixelOfX();
    // Pixels smaller than a vector are read on past the last tap, to the end of a vector or k-tile.
    // Those meet zero weights, so an infinity or NaN in x can reach a few more outputs of its line.
    const int64_t channels =
        merge ? RoundUp(last.taps * pixel, tma_ && p_.channels < kVector ? kTileK : kVector)
              : pixel;

    if (merge ? !HasDenseUnpaddedLines() : !HasWholeVectors(p_.x, p_.channels)) {
      p_.x = AddCopy(
          {p_.x,
           {{p_.images, axes[0].input, axes[1].input}, last.input, p_.channels},
           pixel,
           merge ? (last.output() - 1) * last.stride * pixel + channels : last.input * pixel,
           merge ? last.pad_before : 0});
    }
    // TMA fills the end of an input's k-tile with zeros, but a result needs the room.
    const bool is_result = p_.pass == ConvPass::kBackwardWeight;
    const int64_t tap = PadTap(channels, merge ? axes[0].taps * axes[1].taps : Taps(p_));
    // Loading w in im2col mode is slow beside a k-tile of few channels.
    const bool is_slow = channels < kTileK && HasManyPixels();
    if (must_copy_weights_ || !HasWholeVectors(p_.w, p_.channels) || pixel != p_.channels ||
        (merge && p_.w.axis_strides[2] != pixel) || (rounded_weights_ && (is_result || is_slow))) {
      p_.w = AddCopy({p_.w,
                      {{p_.filters, axes[0].taps, axes[1].taps}, last.taps, p_.channels},
                      merge ? pixel : tap,
                      merge ? tap : last.taps * tap},
                     is_result);
    } else {
      rounded_weights_ = false;
    }
    p_.channels = channels;
    if (!merge) return;
    p_.axes[2] = {.input = last.output()};
    p_.x.axis_strides[2] = last.stride * pixel;
  }

  // A k-tile of an im2col load cannot span two taps. So each tap's channels are rounded up to whole
  // k-tiles, of which TMA fills the end with zeros. Returns whether TMA then loads every GEMM.
  bool RoundChannelsForTma() {
    const bool wgrad = p_.pass == ConvPass::kBackwardWeight;
    if (!(wgrad && rounded_weights_) && std::ranges::all_of(plan_.gemms, TmaLoads)) return true;
    if (p_.groups != 1 || (wgrad && !rounded_weights_)) return false;
    ConvProblem rounded = p_;
    int64_t& channels = p_.pass == ConvPass::kBackwardData ? rounded.filters : rounded.channels;
    const auto stored = static_cast<int>(channels);
    channels = RoundUp(channels, kTileK * 2 / SizeOf(p_.w.type));
    const std::vector<gemm::Problem> gemms = ToImplicitGemms(rounded);
    for (size_t i = 0; i < gemms.size(); ++i) {
      gemm::Problem& gemm = plan_.gemms[i];
      if (!wgrad && TmaLoads(gemm)) continue;
      gemm = gemms[i];
      gemm.stored_channels = stored;
      // A plain matrix would really be read past the stored channels.
      const bool bounded = wgrad ? gemm.b_im2col.used
                                 : gemm.a_im2col.used && (gemm.b_im2col.used || rounded_weights_);
      if (!bounded || !gemm::Check({&gemm, 1}).ok() || !TmaLoads(gemm)) return false;
    }
    return true;
  }

  // If the stride exceeds the filter, no tap reaches some phases. One memset is faster than their
  // GEMMs.
  void ReplaceEmptyPhases() {
    int64_t elements = p_.channels;
    bool dense = p_.groups == 1 && p_.x.channel_stride == 1;
    for (int i = kConvAxes - 1; i >= 0; elements *= p_.axes[i--].input)
      dense = dense && (p_.axes[i].input == 1 || p_.x.axis_strides[i] == elements);
    const auto is_empty = [](const gemm::Problem& gemm) { return gemm.k == 0; };
    if (!dense || p_.x.outer_stride != elements || HasEpilogue(p_) ||
        std::ranges::all_of(plan_.gemms, is_empty) || std::erase_if(plan_.gemms, is_empty) == 0) {
      return;
    }
    plan_.zeroed_bytes = p_.images * elements * SizeOf(p_.x.type);
  }

  ConvProblem p_;
  const GemmOptions& options_;
  const gemm::Device& device_;
  bool tma_;
  Plan plan_;
  bool fits_ = true;
  bool must_copy_weights_ = false;
  // The copy of w has whole k-tiles for each tap.
  bool rounded_weights_ = false;
};

}  // namespace

Plan MakePlan(const ConvProblem& problem, const GemmOptions& options, const gemm::Device& device) {
  std::optional<Plan> plan;
  if (device.wgmma && options.allow_wgmma && SizeOf(problem.w.type) <= 2)
    plan = Planner(problem, options, device, /*tma=*/true).Make();
  if (!plan) plan = Planner(problem, options, device, /*tma=*/false).Make();
  return plan ? *std::move(plan) : Plan{.gemms = ToImplicitGemms(problem)};
}

}  // namespace kernelgate::kernels::conv
