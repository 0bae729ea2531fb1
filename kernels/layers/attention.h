// Computes self-attention in one kernel, without writing the scores to global memory.
#ifndef KERNELGATE_KERNELS_LAYERS_ATTENTION_H_
#define KERNELGATE_KERNELS_LAYERS_ATTENTION_H_

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::layers {

inline constexpr int kMaxHeadSize = 64;

// y = softmax(q k^T / sqrt(head_size)) v. In f16, the weights are rounded to f16 before they meet
// v.
//
// A group is a head of keys and values with the heads of queries that share it; the sequences of a
// batch are more groups. qkv is packed as [token][group][queries + 2][head_size], with k and v
// last, and y as [token][group][queries][head_size].
struct AttentionArgs {
  DType type = kF16;
  int tokens = 0;
  int groups = 0;
  int queries = 1;
  // A head must be whole vectors of 16 bytes, and at most kMaxHeadSize elements.
  int head_size = 0;
  // If this is set, a token attends to none that comes after it.
  bool causal = false;
  const void* qkv = nullptr;
  void* y = nullptr;
};

LaunchStatus Attention(const AttentionArgs& args, Stream stream);

}  // namespace kernelgate::kernels::layers

#endif  // KERNELGATE_KERNELS_LAYERS_ATTENTION_H_
