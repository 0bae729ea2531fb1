// This expresses a convolution as implicit GEMMs.
#ifndef KERNELGATE_KERNELS_CONV_IMPLICIT_GEMM_H_
#define KERNELGATE_KERNELS_CONV_IMPLICIT_GEMM_H_

#include <vector>

#include "kernelgate/kernels/conv/conv.h"
#include "kernelgate/kernels/gemm/params.h"

namespace kernelgate::kernels::conv {

LaunchStatus Check(const ConvProblem& problem);
bool HasEpilogue(const ConvProblem& problem);

// Advances the address of a tensor, unless it is null.
void Offset(ConvTensor& tensor, int64_t elements);

// The problem must have passed Check(), so that every count fits an int.
std::vector<gemm::Problem> ToImplicitGemms(const ConvProblem& problem);

// Counts the pixels of one image of x.
inline int64_t PixelsPerImage(const ConvProblem& p) {
  return p.axes[0].input * p.axes[1].input * p.axes[2].input;
}

}  // namespace kernelgate::kernels::conv

#endif  // KERNELGATE_KERNELS_CONV_IMPLICIT_GEMM_H_
