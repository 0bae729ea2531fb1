// Adds attention_fwd as a layer. The op itself takes only packed tensors, and a model's queries,
// keys and values are views of one product.
#ifndef KERNELGATE_OPS_MODELS_SUPPORT_ATTENTION_H_
#define KERNELGATE_OPS_MODELS_SUPPORT_ATTENTION_H_

#include <cstdint>
#include <optional>
#include <string>

#include "kernelgate/ops/llm/support/forward.h"
#include "kernelgate/ops/models/support/net.h"

namespace kernelgate::models {

// Returns whether the parameters "width" and "heads" fit `key_heads`, and tells `q` why if not.
bool HeadsFit(const Params& p, Problem& q, int64_t key_heads);

// The tensors are [sequence][token][head][channel].
llm::Attention AttentionOf(const Tensor& q, const Tensor& k, const Tensor& v, bool causal);

struct AttentionResult {
  Tensor y;
  // This is y as a matrix, whose rows are token 0 of every sequence, then token 1, and so on.
  Tensor rows;
  // Only a training step has these.
  std::optional<Tensor> log_sums;
};
AttentionResult AddAttention(Net& net, const std::string& name, const llm::Attention& attention,
                             bool training = false);

}  // namespace kernelgate::models

#endif  // KERNELGATE_OPS_MODELS_SUPPORT_ATTENTION_H_
