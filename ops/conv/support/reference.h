// These references compute the three sums of a convolution straight from their definitions. x is
// [n, g, d, h, w, c], w is [g, k, z, y, x, c] and y is [n, g, d, h, w, k].
#ifndef KERNELGATE_OPS_CONV_SUPPORT_REFERENCE_H_
#define KERNELGATE_OPS_CONV_SUPPORT_REFERENCE_H_

#include <array>

#include "kernelgate/kernels/conv/conv.h"
#include "kernelgate/ops/gemm/support/arithmetic.h"
#include "kernelgate/testing/tensor.h"

namespace kernelgate::ops {

using ConvAxes = std::array<kernels::ConvAxis, kernels::kConvAxes>;

// These return the element `at` of y, of x's gradient, and of w's gradient.
Bounded ConvForwardAt(const ConvAxes& axes, const Accumulator& sum, const Tensor& x,
                      const Tensor& w, const Index& at);
Bounded ConvDataGradientAt(const ConvAxes& axes, const Accumulator& sum, const Tensor& dy,
                           const Tensor& w, const Index& at);
Bounded ConvWeightGradientAt(const ConvAxes& axes, const Accumulator& sum, const Tensor& dy,
                             const Tensor& x, const Index& at);

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_CONV_SUPPORT_REFERENCE_H_
