// Describes attention over whole sequences, for the forward and backward passes and the models.
#ifndef KERNELGATE_OPS_LLM_SUPPORT_SEQUENCES_H_
#define KERNELGATE_OPS_LLM_SUPPORT_SEQUENCES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "kernelgate/ops/llm/support/attention.h"

namespace kernelgate::llm {

// These count along a tensor's token axis.
struct Tokens {
  int64_t first;
  int64_t count;
};

// Sequence i has the tokens from values[i] up to values[i + 1].
struct Offsets {
  std::vector<int64_t> values;
  Tensor input;
};

struct Attention {
  kernels::attention::Heads heads;
  // These are [sequence][token][head][channel].
  Tensor q;
  Tensor k;
  Tensor v;
  bool causal = false;
  int64_t window = 0;
  // If there are offsets, the tensors have one sequence, which these cut into ragged ones.
  std::optional<Offsets> query_offsets = {};
  std::optional<Offsets> key_offsets = {};

  int64_t group() const { return heads.count / heads.key_count; }
  Shape ShapeOfLogSums() const { return {q.shape()[0], heads.count, q.shape()[1]}; }

  Tokens VisibleKeys(int64_t query) const;
  Bounded Score(int64_t sequence, int64_t query, int64_t head, int64_t key) const;
  Weights WeightsOf(int64_t sequence, int64_t query, int64_t head) const;
  // Counts the multiplications of q k^T that the mask leaves.
  double Multiplications() const;

  // The first has no pointers, and so can be called before the tensors are allocated.
  kernels::attention::ForwardArgs Sizes() const;
  kernels::attention::ForwardArgs Args(const Tensor& y,
                                       const std::optional<Tensor>& log_sums) const;
};

template <class Void>
kernels::attention::HeadTensor<Void> OnDevice(const Tensor& tensor) {
  return {tensor.device(), tensor.strides()[0], tensor.strides()[1], tensor.strides()[2]};
}

// Declares the types, the variants, the heads, and "mask", "tokens", "keys" and "window".
Op& DeclareSequences(Op& op);
// Adds the cases of the suite `llm` that both passes have.
void AddLlmSuite(Op& op);

// Declares the inputs of a case. If it makes no sense, tells `q` why and returns nothing.
std::optional<Attention> DeclareAttention(const Params& p, Problem& q);

}  // namespace kernelgate::llm

#endif  // KERNELGATE_OPS_LLM_SUPPORT_SEQUENCES_H_
