// Defines the launch and the reference of attention's forward pass.
#ifndef KERNELGATE_OPS_LLM_SUPPORT_FORWARD_H_
#define KERNELGATE_OPS_LLM_SUPPORT_FORWARD_H_

#include <optional>

#include "kernelgate/ops/llm/support/sequences.h"

namespace kernelgate::llm {

// `y` has the shape of the queries.
void DefineForward(Problem& q, const Attention& attention, const Tensor& y,
                   const std::optional<Tensor>& log_sums);

}  // namespace kernelgate::llm

#endif  // KERNELGATE_OPS_LLM_SUPPORT_FORWARD_H_
