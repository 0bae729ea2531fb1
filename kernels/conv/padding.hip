#include <cstdint>

#include "kernelgate/kernels/conv/padding.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::conv {
namespace {

constexpr int kThreads = 256;
using Vector = device::Vector<device::Half>;
constexpr int kWidth = device::kVectorWidth<device::Half>;

struct PadParams {
  Padding padding;
  uint32_t count;
  device::Divisor vectors;
  device::Divisor inner;
  device::Divisor middle;
  device::Divisor padded_channels;
};

// Each thread moves one vector of the padded copy.
template <bool kUnpad>
KERNELGATE_DEVICE void MoveVector(const PadParams& params, uint32_t block) {
  const uint32_t index = block * kThreads + threadIdx.x;
  if (index >= params.count) return;
  const Padding& padding = params.padding;
  const ConvTensor& tensor = padding.tensor;
  uint32_t outer = index;
  uint32_t padded_pixel = params.vectors.DivMod(outer) * kWidth;
  uint32_t channel = params.padded_channels.DivMod(padded_pixel);
  const uint32_t inner = params.inner.DivMod(outer);
  const uint32_t middle = params.middle.DivMod(outer);
  Vector& copy = static_cast<Vector*>(padding.copy)[index];
  Vector vector = kUnpad ? copy : Vector{};
  // A pixel may be as small as half a vector. One in the padding before the line wraps around.
  uint32_t pixel = padded_pixel - static_cast<uint32_t>(padding.pad_before);
#pragma unroll
  for (int first = 0; first < kWidth; first += kWidth / 2) {
    const int count = pixel < padding.lines.pixels
                          ? static_cast<int>(padding.lines.channels) - static_cast<int>(channel)
                          : 0;
    const int64_t offset = outer * tensor.outer_stride + middle * tensor.axis_strides[0] +
                           inner * tensor.axis_strides[1] +
                           (count > 0 ? pixel : 0) * tensor.axis_strides[2] +
                           channel * tensor.channel_stride;
#pragma unroll
    for (int i = 0; i < kWidth / 2; ++i) {
      if (i >= count) continue;
      uint16_t& element = static_cast<uint16_t*>(tensor.data)[offset + i * tensor.channel_stride];
      if (kUnpad) {
        element = static_cast<uint16_t>(vector.Bits(first + i));
      } else {
        vector.Insert(first + i, element);
      }
    }
    channel += kWidth / 2;
    if (channel == params.padded_channels.value()) {
      channel = 0;
      ++pixel;
    }
  }
  if (!kUnpad) copy = vector;
}

__global__ void __launch_bounds__(kThreads)
    PadKernel(PadParams first, PadParams second, uint32_t first_blocks) {
  device::LaunchDependentGrids();
  if (blockIdx.x < first_blocks) {
    MoveVector<false>(first, blockIdx.x);
  } else {
    MoveVector<false>(second, blockIdx.x - first_blocks);
  }
}

__global__ void __launch_bounds__(kThreads) UnpadKernel(PadParams params) {
  device::GridDependencySync();
  MoveVector<true>(params, blockIdx.x);
}

PadParams ParamsOf(const Padding& padding) {
  using device::Divisor;
  return {padding,
          static_cast<uint32_t>(padding.line_count() * padding.pitch / kWidth),
          Divisor(padding.pitch / kWidth),
          Divisor(padding.lines.counts[2]),
          Divisor(padding.lines.counts[1]),
          Divisor(padding.padded_channels)};
}

}  // namespace

LaunchStatus Pad(std::span<const Padding> paddings, Stream stream) {
  const PadParams first = ParamsOf(paddings.front()), second = ParamsOf(paddings.back());
  const auto first_blocks = static_cast<uint32_t>(CeilDiv(first.count, kThreads));
  const int64_t second_blocks = paddings.size() > 1 ? CeilDiv(second.count, kThreads) : 0;
  return device::Launch(PadKernel, {first_blocks + second_blocks, kThreads}, stream, first, second,
                        first_blocks);
}

LaunchStatus Unpad(const Padding& padding, Stream stream) {
  const PadParams params = ParamsOf(padding);
  const device::Grid grid = {
      .blocks = CeilDiv(params.count, kThreads), .threads = kThreads, .dependent_launch = true};
  return device::Launch(UnpadKernel, grid, stream, params);
}

LaunchStatus Zero(void* data, int64_t bytes, Stream stream) {
  // A failure is also kept as the runtime's last error.
  static_cast<void>(hipMemsetAsync(data, 0, bytes, stream));
  return LastLaunchStatus();
}

}  // namespace kernelgate::kernels::conv
