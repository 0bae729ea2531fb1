// These functions run a convolution and its gradients as implicit GEMMs. The mainloops read their
// operands through im2col views, so no im2col buffer exists.
#ifndef KERNELGATE_KERNELS_CONV_CONV_H_
#define KERNELGATE_KERNELS_CONV_CONV_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/gemm.h"

namespace kernelgate::kernels {

inline constexpr int kConvAxes = 3;

// Output position o reads input positions o * stride + tap * dilation - pad_before.
struct ConvAxis {
  int64_t input = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  // Returns 0 if the filter is larger than the padded input.
  constexpr int64_t output() const {
    const int64_t room = input + pad_before + pad_after - (taps - 1) * dilation - 1;
    return room < 0 ? 0 : room / stride + 1;
  }
};

// Strides are in elements. An input has images of channels, the weights have filters of channels,
// and an output has images with a channel for each filter.
struct ConvTensor {
  DType type = kF16;
  // The data is only read, unless this tensor is the result.
  void* data = nullptr;
  int64_t group_stride = 0;
  // This is the distance from one image, or one filter, to the next.
  int64_t outer_stride = 0;
  int64_t axis_strides[kConvAxes] = {};
  int64_t channel_stride = 1;
};

enum class ConvPass {
  // Fprop computes y from x and w.
  kForward,
  // Dgrad computes x from y and w. A stride above 1 takes one launch for each phase, which is an
  // input position modulo the stride, so that no work goes to taps that fall between two outputs.
  kBackwardData,
  // Wgrad computes w from y and x. Each filter's taps and channels must be packed, channels last.
  kBackwardWeight,
};

// The types and the accumulation are those of a GemmProblem. A problem with fewer than three axes
// leaves the first ones at their defaults.
struct ConvProblem {
  ConvPass pass = ConvPass::kForward;
  int64_t images = 0;
  int64_t groups = 1;
  // These two count the channels and the filters of one group.
  int64_t channels = 0;
  int64_t filters = 0;
  ConvAxis axes[kConvAxes] = {};
  ConvTensor x = {};
  ConvTensor w = {};
  ConvTensor y = {};
  // The epilogue sees pixels as rows, filters or channels as columns, and groups as batches. In
  // dgrad its operands must have one row, as a transposed convolution's bias does. Wgrad has no
  // epilogue.
  double alpha = 1;
  GemmEpilogueOp epilogue[kGemmEpilogueOps] = {};
};

// This works as QueryGemmWorkspace() does. The workspace is optional, unless the options split K.
LaunchStatus QueryConvWorkspace(const ConvProblem& problem, const GemmOptions& options,
                                int64_t& workspace_bytes);

LaunchStatus Conv(const ConvProblem& problem, const GemmOptions& options, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_CONV_CONV_H_
