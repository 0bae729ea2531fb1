// Defines an encoder's self-attention, fused or as separate products, and its gradient.
#ifndef KERNELGATE_OPS_MODELS_SUPPORT_ENCODER_ATTENTION_H_
#define KERNELGATE_OPS_MODELS_SUPPORT_ENCODER_ATTENTION_H_

#include <cstdint>
#include <string>

#include "kernelgate/ops/models/support/attention.h"

namespace kernelgate::models {

// `qkv` is packed as [token][sequence][head][query, key or value][channel], which lets one batched
// product take all heads of all sequences.
struct Heads {
  int64_t tokens;
  int64_t sequences;
  int64_t count;
  int64_t size;

  int64_t width() const { return count * size; }
};

struct SelfAttention {
  std::string name;
  llm::Attention inputs;
  AttentionResult result;
};
SelfAttention AddSelfAttention(Net& net, const std::string& name, const Tensor& qkv,
                               const Heads& heads, bool training);
// Returns the gradient of qkv. The attention must have been added for training.
Tensor AddGradients(Net& net, const SelfAttention& attention, const Tensor& dy);

// Adds two products and a softmax, and returns a matrix with the rows of qkv.
Tensor AddUnfusedAttention(Net& net, const std::string& name, const Tensor& qkv,
                           const Heads& heads);

}  // namespace kernelgate::models

#endif  // KERNELGATE_OPS_MODELS_SUPPORT_ENCODER_ATTENTION_H_
