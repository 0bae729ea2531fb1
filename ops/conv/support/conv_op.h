// Declares the parameters, variants and tests that convolution ops have in common.
#ifndef KERNELGATE_OPS_CONV_SUPPORT_CONV_OP_H_
#define KERNELGATE_OPS_CONV_SUPPORT_CONV_OP_H_

#include <string>
#include <vector>

#include "kernelgate/ops/conv/support/resnet.h"
#include "kernelgate/ops/gemm/support/gemm_op.h"

namespace kernelgate::ops {

// A layout names the order of x in memory, whatever its number of axes: nhwc, nhwgc, ndhwgc, gnhwc
// or nchw. In nhwc_hwcf, w has its filters last. An op whose layouts have a g has the size "g".
// `more` is as for DeclareGemm.
DefaultCases DeclareConv(Op& op, const std::vector<std::string>& types,
                         const std::vector<std::string>& layouts, const std::string& more = "");
// Declares the parameters alone, without variants or tests.
void DeclareConvParameters(Op& op, const std::vector<std::string>& types,
                           const std::vector<std::string>& layouts);

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_CONV_SUPPORT_CONV_OP_H_
