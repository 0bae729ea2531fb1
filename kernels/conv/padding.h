// These kernels copy tensors of 16-bit elements to and from aligned layouts that are padded with
// zeros.
#ifndef KERNELGATE_KERNELS_CONV_PADDING_H_
#define KERNELGATE_KERNELS_CONV_PADDING_H_

#include <cstdint>
#include <span>

#include "kernelgate/kernels/conv/conv.h"

namespace kernelgate::kernels::conv {

// A line is a tensor's last spatial axis. An outer index and the other two axes number the lines.
struct Lines {
  int64_t counts[3];
  int64_t pixels;
  int64_t channels;
};

// Each line of the copy has `pitch` elements, which are whole vectors. Each of its pixels has
// `padded_channels`, and the first `pad_before` pixels are zeros.
struct Padding {
  ConvTensor tensor;
  Lines lines;
  int64_t padded_channels;
  int64_t pitch;
  int64_t pad_before = 0;
  void* copy = nullptr;

  int64_t line_count() const { return lines.counts[0] * lines.counts[1] * lines.counts[2]; }
};

// Writes the copies of one or two tensors in one launch.
LaunchStatus Pad(std::span<const Padding> paddings, Stream stream);
// Writes a tensor from its copy.
LaunchStatus Unpad(const Padding& padding, Stream stream);

LaunchStatus Zero(void* data, int64_t bytes, Stream stream);

}  // namespace kernelgate::kernels::conv

#endif  // KERNELGATE_KERNELS_CONV_PADDING_H_
