#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/conv/narrow.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::conv {
namespace {

// One slice of a main loop.
constexpr int64_t kRunChannels = 64;
constexpr int kThreads = 256;
using Vector = device::Vector<device::Half>;
constexpr int kWidth = device::kVectorWidth<device::Half>;

struct Divisors {
  device::Divisor vectors;
  device::Divisor inner;
  device::Divisor middle;
  device::Divisor lanes;
};

// A thread to each vector of the copy.
template <bool kBack>
__global__ void __launch_bounds__(kThreads)
    Move(Padding padding, Divisors divisors, Vector* copy, uint32_t count) {
  const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  if (index >= count) return;
  const ConvTensor& tensor = padding.tensor;
  uint32_t outer = index;
  const uint32_t first = divisors.vectors.DivMod(outer) * kWidth;
  const uint32_t inner = divisors.inner.DivMod(outer);
  const uint32_t middle = divisors.middle.DivMod(outer);
  uint16_t* line = static_cast<uint16_t*>(tensor.data) + outer * tensor.outer_stride +
                   middle * tensor.axis_strides[0] + inner * tensor.axis_strides[1];
  Vector vector = kBack ? copy[index] : Vector{};
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    uint32_t padded_pixel = first + i;
    const uint32_t channel = divisors.lanes.DivMod(padded_pixel);
    const int64_t pixel = padded_pixel - padding.pad_before;
    if (channel >= padding.lines.channels || pixel < 0 || pixel >= padding.lines.pixels) continue;
    uint16_t& element = line[pixel * tensor.axis_strides[2] + channel * tensor.channel_stride];
    if (kBack) {
      element = static_cast<uint16_t>(vector.Bits(i));
    } else {
      vector.Insert(i, element);
    }
  }
  if (!kBack) copy[index] = vector;
}

template <bool kBack>
LaunchStatus LaunchMove(const Padding& padding, void* copy, Stream stream) {
  if (!AreElementPointers({padding.tensor.data}, 2)) {
    return LaunchStatus::InvalidArgument("conv: a pointer is null, or not aligned to its elements");
  }
  using device::Divisor;
  const Divisors divisors = {Divisor(padding.padded_pixels * padding.lanes / kWidth),
                             Divisor(padding.lines.counts[2]), Divisor(padding.lines.counts[1]),
                             Divisor(padding.lanes)};
  const auto count = static_cast<uint32_t>(padding.elements() / kWidth);
  return device::Launch(Move<kBack>, {CeilDiv(count, kThreads), kThreads}, stream, padding,
                        divisors, static_cast<Vector*>(copy), count);
}

// `step` is from one position of the last axis to the next.
ConvTensor CopyOf(const Padding& padding, int64_t step) {
  const int64_t line = padding.padded_pixels * padding.lanes;
  const int64_t plane = padding.lines.counts[2] * line;
  return {padding.tensor.type, nullptr, 0, padding.lines.counts[1] * plane, {plane, line, step}};
}

}  // namespace

LaunchStatus Pad(const Padding& padding, void* copy, Stream stream) {
  return LaunchMove<false>(padding, copy, stream);
}

LaunchStatus Unpad(const Padding& padding, const void* copy, Stream stream) {
  return LaunchMove<true>(padding, const_cast<void*>(copy), stream);
}

std::optional<Widened> Widen(const ConvProblem& problem) {
  const ConvAxis(&axes)[kConvAxes] = problem.axes;
  const ConvAxis& last = axes[2];
  // Each output's run must start on a whole vector.
  const int64_t lanes =
      problem.channels <= kWidth / 2 && last.stride % 2 == 0 ? kWidth / 2 : kWidth;
  const int64_t run_pixels = kRunChannels / lanes;
  // Fewer pixels than this per multiprocessor are not worth two more launches.
  constexpr int64_t kMinPixels = 64;
  const int64_t pixels = problem.images * axes[0].output() * axes[1].output() * last.output();
  if (problem.pass == ConvPass::kBackwardData || problem.groups != 1 || problem.channels < 1 ||
      problem.channels >= kWidth || problem.filters < 1 || SizeOf(problem.x.type) != 2 ||
      SizeOf(problem.w.type) != 2 || last.dilation != 1 || last.taps < 3 ||
      last.taps > run_pixels || std::min({axes[0].input, axes[1].input}) < 1 ||
      pixels < kMinPixels * CurrentLaunchTarget().compute_units) {
    return std::nullopt;
  }
  Widened widened = {
      {problem.x,
       {{problem.images, axes[0].input, axes[1].input}, last.input, problem.channels},
       lanes,
       (last.output() - 1) * last.stride + run_pixels,
       last.pad_before},
      {problem.w,
       {{problem.filters, axes[0].taps, axes[1].taps}, last.taps, problem.channels},
       lanes,
       run_pixels,
       0},
      problem};
  if (std::max(widened.x.elements(), widened.w.elements()) > device::Divisor::kMax)
    return std::nullopt;
  widened.problem.channels = kRunChannels;
  widened.problem.axes[2] = {.input = last.output()};
  widened.problem.x = CopyOf(widened.x, last.stride * lanes);
  widened.problem.w = CopyOf(widened.w, kRunChannels);
  return widened;
}

}  // namespace kernelgate::kernels::conv
