#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/conv/padding.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::conv {
namespace {

// A k-tile of the wgmma mainloop has this many 16-bit elements.
constexpr int64_t kTileK = 64;
constexpr int kThreads = 256;
using Vector = device::Vector<device::Half>;
constexpr int kWidth = device::kVectorWidth<device::Half>;

struct Divisors {
  device::Divisor vectors;
  device::Divisor inner;
  device::Divisor middle;
  device::Divisor padded_channels;
};

// Each thread moves one vector of the padded copy.
template <bool kUnpad>
__global__ void __launch_bounds__(kThreads)
    PadKernel(Padding padding, Divisors divisors, Vector* copy, uint32_t count) {
  const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  if (index >= count) return;
  const ConvTensor& tensor = padding.tensor;
  uint32_t outer = index;
  const uint32_t first = divisors.vectors.DivMod(outer) * kWidth;
  const uint32_t inner = divisors.inner.DivMod(outer);
  const uint32_t middle = divisors.middle.DivMod(outer);
  uint16_t* line = static_cast<uint16_t*>(tensor.data) + outer * tensor.outer_stride +
                   middle * tensor.axis_strides[0] + inner * tensor.axis_strides[1];
  Vector vector = kUnpad ? copy[index] : Vector{};
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    uint32_t padded_pixel = first + i;
    const uint32_t channel = divisors.padded_channels.DivMod(padded_pixel);
    const int64_t pixel = padded_pixel - padding.pad_before;
    if (channel >= padding.lines.channels || pixel < 0 || pixel >= padding.lines.pixels) continue;
    uint16_t& element = line[pixel * tensor.axis_strides[2] + channel * tensor.channel_stride];
    if (kUnpad) {
      element = static_cast<uint16_t>(vector.Bits(i));
    } else {
      vector.Insert(i, element);
    }
  }
  if (!kUnpad) copy[index] = vector;
}

template <bool kUnpad>
LaunchStatus LaunchPad(const Padding& padding, void* copy, Stream stream) {
  if (!AreElementPointers({padding.tensor.data}, 2)) {
    return LaunchStatus::InvalidArgument("conv: a pointer is null, or not aligned to its elements");
  }
  using device::Divisor;
  const Divisors divisors = {Divisor(padding.padded_pixels * padding.padded_channels / kWidth),
                             Divisor(padding.lines.counts[2]), Divisor(padding.lines.counts[1]),
                             Divisor(padding.padded_channels)};
  const auto count = static_cast<uint32_t>(padding.elements() / kWidth);
  return device::Launch(PadKernel<kUnpad>, {CeilDiv(count, kThreads), kThreads}, stream, padding,
                        divisors, static_cast<Vector*>(copy), count);
}

// `step` is the distance from one position of the last axis to the next.
ConvTensor CopyOf(const Padding& padding, int64_t step) {
  const int64_t line = padding.padded_pixels * padding.padded_channels;
  const int64_t plane = padding.lines.counts[2] * line;
  return {padding.tensor.type, nullptr, 0, padding.lines.counts[1] * plane, {plane, line, step}};
}

}  // namespace

LaunchStatus Pad(const Padding& padding, void* copy, Stream stream) {
  return LaunchPad<false>(padding, copy, stream);
}

LaunchStatus Unpad(const Padding& padding, const void* copy, Stream stream) {
  return LaunchPad<true>(padding, const_cast<void*>(copy), stream);
}

std::optional<PaddedConv> PadFewChannels(const ConvProblem& problem) {
  const ConvAxis(&axes)[kConvAxes] = problem.axes;
  const ConvAxis& last = axes[2];
  // Each output's k-tile must start on a whole vector.
  const int64_t padded_channels =
      problem.channels <= kWidth / 2 && last.stride % 2 == 0 ? kWidth / 2 : kWidth;
  const int64_t tile_pixels = kTileK / padded_channels;
  // Fewer pixels than this for each compute unit are not worth two more launches.
  constexpr int64_t kMinPixels = 64;
  const int64_t pixels = problem.images * axes[0].output() * axes[1].output() * last.output();
  if (problem.pass == ConvPass::kBackwardData || problem.groups != 1 || problem.channels < 1 ||
      problem.channels >= kWidth || problem.filters < 1 || SizeOf(problem.x.type) != 2 ||
      SizeOf(problem.w.type) != 2 || last.dilation != 1 || last.taps < 3 ||
      last.taps > tile_pixels || std::min({axes[0].input, axes[1].input}) < 1 ||
      pixels < kMinPixels * CurrentLaunchTarget().compute_units) {
    return std::nullopt;
  }
  PaddedConv padded_conv = {
      {problem.x,
       {{problem.images, axes[0].input, axes[1].input}, last.input, problem.channels},
       padded_channels,
       (last.output() - 1) * last.stride + tile_pixels,
       last.pad_before},
      {problem.w,
       {{problem.filters, axes[0].taps, axes[1].taps}, last.taps, problem.channels},
       padded_channels,
       tile_pixels,
       0},
      problem};
  if (std::max(padded_conv.x.elements(), padded_conv.w.elements()) > device::Divisor::kMax)
    return std::nullopt;
  padded_conv.problem.channels = kTileK;
  padded_conv.problem.axes[2] = {.input = last.output()};
  padded_conv.problem.x = CopyOf(padded_conv.x, last.stride * padded_channels);
  padded_conv.problem.w = CopyOf(padded_conv.w, kTileK);
  return padded_conv;
}

}  // namespace kernelgate::kernels::conv
