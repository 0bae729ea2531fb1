// Defines self-attention, fused or as separate products, and its gradient.
#ifndef KERNELGATE_OPS_MODELS_SUPPORT_ATTENTION_H_
#define KERNELGATE_OPS_MODELS_SUPPORT_ATTENTION_H_

#include <cstdint>
#include <string>

#include "kernelgate/ops/models/support/net.h"

namespace kernelgate::models {

// Describes the layout of kernels::layers::AttentionArgs. The rows are those of token 0 of every
// sequence, then those of token 1, which lets one batched product take all heads of all sequences.
struct Heads {
  int64_t tokens;
  int64_t sequences;
  // This counts the key heads of one sequence.
  int64_t key_heads;
  int64_t queries_per_key;
  int64_t size;

  int64_t groups() const { return sequences * key_heads; }
  int64_t width() const { return key_heads * queries_per_key * size; }
  int64_t qkv_width() const { return key_heads * (queries_per_key + 2) * size; }
};

// Returns whether the parameters "width" and "heads" fit `key_heads`, and tells `q` why if not.
bool HeadsFit(const Params& p, Problem& q, int64_t key_heads);

// Rotate() applies the rotary position embedding, with these tables from MakeAngles().
struct Angles {
  Tensor cosines;
  Tensor sines;
};
Angles MakeAngles(Problem& q, const Heads& heads);
Tensor Rotate(Net& net, const std::string& name, const Tensor& qkv, const Heads& heads,
              const Angles& angles);

Tensor FusedAttention(Net& net, const std::string& name, const Tensor& qkv, const Heads& heads,
                      bool causal);

// Unfused attention is three layers, and saves its weights. It has one query head for each key
// head, and is not causal.
struct Attention {
  std::string name;
  Heads heads;
  Tensor qkv;
  Tensor weights;
  Tensor y;
};
Attention AddAttention(Net& net, const std::string& name, const Tensor& qkv, const Heads& heads);
// Returns the gradient of qkv.
Tensor AddGradients(Net& net, const Attention& attention, const Tensor& dy);

}  // namespace kernelgate::models

#endif  // KERNELGATE_OPS_MODELS_SUPPORT_ATTENTION_H_
