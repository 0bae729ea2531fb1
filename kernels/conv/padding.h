// This speeds up a convolution whose pixels are smaller than a vector, as in a network's first
// layer.
//
// x is first copied with its channels and its last axis padded by zeros. The taps along that axis
// are then one aligned k-tile, which counts as the channels of a convolution with a single tap
// there. Each element of x is still stored once. The k-tile is longer than the filter, and the rest
// of it meets zero weights, so an infinity or NaN in x can reach a few more outputs of its line.
#ifndef KERNELGATE_KERNELS_CONV_PADDING_H_
#define KERNELGATE_KERNELS_CONV_PADDING_H_

#include <cstdint>
#include <optional>

#include "kernelgate/kernels/conv/conv.h"

namespace kernelgate::kernels::conv {

// A line is a tensor's last spatial axis. An outer index and the other two axes number the lines.
struct Lines {
  int64_t counts[3];
  int64_t pixels;
  int64_t channels;
};

// This relates a tensor of 16-bit elements to its padded copy. Each line of the copy has
// `padded_pixels` pixels, of which the first `pad_before` are zeros.
struct Padding {
  ConvTensor tensor;
  Lines lines;
  int64_t padded_channels;
  int64_t padded_pixels;
  int64_t pad_before;

  int64_t elements() const {
    return lines.counts[0] * lines.counts[1] * lines.counts[2] * padded_pixels * padded_channels;
  }
};
LaunchStatus Pad(const Padding& padding, void* copy, Stream stream);
LaunchStatus Unpad(const Padding& padding, const void* copy, Stream stream);

struct PaddedConv {
  Padding x;
  Padding w;
  // This problem describes the copies, but lacks their addresses.
  ConvProblem problem;
};

// Returns nothing unless the checked problem has few channels and is large enough to gain.
std::optional<PaddedConv> PadFewChannels(const ConvProblem& problem);

}  // namespace kernelgate::kernels::conv

#endif  // KERNELGATE_KERNELS_CONV_PADDING_H_
