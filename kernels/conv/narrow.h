// Convolutions with so few channels that a pixel is less than a vector, as a network's first is.
//
// x is first copied with its channels and its last axis padded by zeros. The taps along that axis
// are then one aligned run, which counts as the channels of a convolution with a single tap there.
// Each element of x is still stored once. The run is longer than the filter, and the rest of it
// meets zero weights, so an infinity or NaN in x can reach a few more outputs of its line.
#ifndef KERNELGATE_KERNELS_CONV_NARROW_H_
#define KERNELGATE_KERNELS_CONV_NARROW_H_

#include <cstdint>
#include <optional>

#include "kernelgate/kernels/conv/conv.h"

namespace kernelgate::kernels::conv {

// Lines of pixels of 16-bit channels. The lines are numbered by an outer index and two axes.
struct Lines {
  int64_t counts[3];
  int64_t pixels;
  int64_t channels;
};

// Between a tensor and its packed copy, whose lines have `padded_pixels` of `lanes` channels, and
// start with `pad_before` of them.
struct Padding {
  ConvTensor tensor;
  Lines lines;
  int64_t lanes;
  int64_t padded_pixels;
  int64_t pad_before;

  int64_t elements() const {
    return lines.counts[0] * lines.counts[1] * lines.counts[2] * padded_pixels * lanes;
  }
};
LaunchStatus Pad(const Padding& padding, void* copy, Stream stream);
LaunchStatus Unpad(const Padding& padding, const void* copy, Stream stream);

struct Widened {
  Padding x;
  Padding w;
  // Of the copies, once their addresses are filled in.
  ConvProblem problem;
};

// For a checked problem, if it is of that kind and large enough to gain.
std::optional<Widened> Widen(const ConvProblem& problem);

}  // namespace kernelgate::kernels::conv

#endif  // KERNELGATE_KERNELS_CONV_NARROW_H_
