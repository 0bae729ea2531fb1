// These functions define one case of a convolution op. Such an op needs no other header.
#ifndef KERNELGATE_OPS_CONV_SUPPORT_CONV_CASE_H_
#define KERNELGATE_OPS_CONV_SUPPORT_CONV_CASE_H_

#include <functional>
#include <optional>

#include "kernelgate/kernels/conv/conv.h"
#include "kernelgate/ops/conv/support/conv_op.h"
#include "kernelgate/ops/conv/support/reference.h"
#include "kernelgate/ops/gemm/support/types.h"

namespace kernelgate::ops {

// The whole epilogue is y = relu(conv(x, w) + bias) + residual, and each part is optional.
struct ConvEpilogue {
  bool bias = false;
  bool relu = false;
  bool residual = false;
  // The kernel multiplies by `alpha`, and `scale` is the reference for that.
  double alpha = 1;
  std::function<Bounded(Bounded)> scale = {};
};

// Each is a whole definition. Tensors have the shapes of reference.h; missing axes come first.
// Under the variant "repacked", the kernel works on channels-last copies.
void DefineConvForward(const Params& p, Problem& q, const ConvEpilogue& epilogue = {});
void DefineConvDataGradient(const Params& p, Problem& q);
// Its x, y, "c" and "k" are the y, x, filters and channels of the convolution that it transposes.
void DefineConvTranspose(const Params& p, Problem& q);
void DefineConvWeightGradient(const Params& p, Problem& q, const kernels::GemmOptions& options);

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_CONV_SUPPORT_CONV_CASE_H_
