#include "kernelgate/ops/conv/support/reference.h"

#include <utility>
#include <vector>

namespace kernelgate::ops {
namespace {

constexpr int kFirstAxis = 2;
constexpr int kChannel = 5;

// Returns the element of x that output `y` multiplies by tap `w`, or zero in the padding.
Bounded InputUnder(const ConvAxes& axes, const Tensor& x, const Index& y, const Index& w) {
  Index at(y[0], y[1], 0, 0, 0, w[kChannel]);
  for (int i = 0; i < kernels::kConvAxes; ++i) {
    const int64_t position = y[kFirstAxis + i] * axes[i].stride +
                             w[kFirstAxis + i] * axes[i].dilation - axes[i].pad_before;
    if (position < 0 || position >= axes[i].input) return 0;
    at[kFirstAxis + i] = position;
  }
  return x(at);
}

}  // namespace

Bounded ConvForwardAt(const ConvAxes& axes, const Accumulator& sum, const Tensor& x,
                      const Tensor& w, const Index& at) {
  const Slice filter(w.shape(), {2, 3, 4, kChannel}, Index(at[1], at[kChannel], 0, 0, 0, 0));
  return sum(filter.size(), [&](int64_t number) {
    const Index tap = filter[number];
    return InputUnder(axes, x, at, tap) * w(tap);
  });
}

Bounded ConvDataGradientAt(const ConvAxes& axes, const Accumulator& sum, const Tensor& dy,
                           const Tensor& w, const Index& at) {
  // A path is a tap that brings this position to an output, together with that output.
  std::vector<std::pair<Index, Index>> paths;
  const Slice taps(w.shape(), {2, 3, 4}, Index(at[1], 0, 0, 0, 0, at[kChannel]));
  for (int64_t number = 0; number < taps.size(); ++number) {
    const Index tap = taps[number];
    Index output(at[0], at[1], 0, 0, 0, 0);
    bool reaches = true;
    for (int i = 0; reaches && i < kernels::kConvAxes; ++i) {
      const int64_t distance =
          at[kFirstAxis + i] + axes[i].pad_before - tap[kFirstAxis + i] * axes[i].dilation;
      output[kFirstAxis + i] = distance / axes[i].stride;
      reaches = distance >= 0 && distance % axes[i].stride == 0 &&
                output[kFirstAxis + i] < dy.shape()[kFirstAxis + i];
    }
    if (reaches) paths.emplace_back(tap, output);
  }
  const int64_t filters = w.shape()[1];
  return sum(std::ssize(paths) * filters, [&](int64_t number) {
    auto [tap, output] = paths[number / filters];
    tap[1] = output[kChannel] = number % filters;
    return dy(output) * w(tap);
  });
}

Bounded ConvWeightGradientAt(const ConvAxes& axes, const Accumulator& sum, const Tensor& dy,
                             const Tensor& x, const Index& at) {
  const Slice outputs(dy.shape(), {0, 2, 3, 4}, Index(0, at[0], 0, 0, 0, at[1]));
  return sum(outputs.size(), [&](int64_t number) {
    const Index output = outputs[number];
    return dy(output) * InputUnder(axes, x, output, at);
  });
}

}  // namespace kernelgate::ops
