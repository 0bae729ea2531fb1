// Holds the launch and the reference of attention's backward pass.
#ifndef KERNELGATE_OPS_LLM_SUPPORT_BACKWARD_H_
#define KERNELGATE_OPS_LLM_SUPPORT_BACKWARD_H_

#include <array>
#include <cstdint>
#include <functional>

#include "kernelgate/ops/llm/support/sequences.h"

namespace kernelgate::llm {

enum Part { kQueries, kKeys, kValues, kParts };

// These are the inputs of the backward pass. The gradients are a function of any y and log_sums.
struct AttentionGradients {
  Attention attention;
  Tensor y;
  Tensor log_sums;
  Tensor dy;

  // `outputs` returns where dq, dk and dv are on the device.
  using Outputs = std::array<kernels::attention::HeadTensor<void>, kParts>;
  void DefineLaunch(Problem& q, std::function<Outputs()> outputs) const;

  // Returns the reference for the channels of one head of dq, dk or dv, which are an index's last
  // axis. `at` starts with the sequence, the token and the head.
  Problem::ElementReference Reference(Part part, const Index& at) const;
};

}  // namespace kernelgate::llm

#endif  // KERNELGATE_OPS_LLM_SUPPORT_BACKWARD_H_
