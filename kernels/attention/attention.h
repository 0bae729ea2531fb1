// Computes y = softmax(scale * q k^T) v, and its gradients, without writing the scores to global
// memory.
//
// Scores and sums are in f32, and the weights are rounded to the type of q before they meet v. A
// query that sees no key gives zeros. Consecutive heads of queries share a head of keys and values.
#ifndef KERNELGATE_KERNELS_ATTENTION_ATTENTION_H_
#define KERNELGATE_KERNELS_ATTENTION_ATTENTION_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::attention {

// The later choices run what a device without those instructions would.
enum class Instructions { kBest, kNoWgmma, kFma };

inline constexpr int kMaxHeadBytes = 512;

struct Heads {
  DType type = kF16;
  int64_t count = 0;
  // This is the number of heads of keys and values, and must divide `count`.
  int64_t key_count = 0;
  // This must be a multiple of 8, and take at most kMaxHeadBytes.
  int64_t size = 0;
  // This must be positive, and is usually 1 / sqrt(size).
  float scale = 0;
  Instructions instructions = Instructions::kBest;
};

// Channels are contiguous. Strides are in elements, and each head starts at a multiple of 16 bytes.
template <class Void>
struct HeadTensor {
  Void* data = nullptr;
  int64_t sequence_stride = 0;
  int64_t token_stride = 0;
  int64_t head_stride = 0;
};

struct ForwardArgs {
  // The type is f32, f16 or bf16.
  Heads heads = {};
  int64_t sequences = 0;
  // These count the tokens of one sequence, or with offsets those of all.
  int64_t queries = 0;
  int64_t keys = 0;
  HeadTensor<const void> q = {};
  HeadTensor<const void> k = {};
  HeadTensor<const void> v = {};
  HeadTensor<void> y = {};
  // The last query of a sequence sees its last key, and each earlier query one key fewer.
  bool causal = false;
  // Unless this is 0, a causal query sees at most this many keys, which are the latest.
  int64_t window = 0;
  // Sequences of different lengths lie end to end, and have no sequence_stride. Sequence i then has
  // the tokens from offsets[i] up to offsets[i + 1]. Offsets that leave the tensor are clamped.
  const int32_t* query_offsets = nullptr;
  const int32_t* key_offsets = nullptr;
  // The backward pass needs the logarithm of each query's sum of exp(scale * q k), which is -inf if
  // it sees no key. Unless this is null, it gets them, packed as [sequence][head][token]. With
  // offsets, that is [head][token].
  float* log_sums = nullptr;
};

LaunchStatus Forward(const ForwardArgs& args, Stream stream);

inline constexpr int kMaxBackwardHeadBytes = 256;

// With p = exp(scale * q k^T - log_sums) and ds = p * (dy v^T - rowsum(dy * y)), the gradients are
// dq = scale * ds k, dk = scale * ds^T q and dv = p^T dy. Both p and ds are rounded to the type of
// q.
struct BackwardArgs {
  // This is the forward pass, whose y and log_sums are now only read. A head may take at most
  // kMaxBackwardHeadBytes, and offsets must leave no token outside a sequence.
  ForwardArgs forward = {};
  HeadTensor<const void> dy = {};
  HeadTensor<void> dq = {};
  HeadTensor<void> dk = {};
  HeadTensor<void> dv = {};
  // The workspace has at least BackwardWorkspaceBytes(), is aligned to 16 bytes, and may hold
  // anything.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// The size is for the current device. The pointers may still be null, so `ragged` says whether
// there will be offsets.
int64_t BackwardWorkspaceBytes(const ForwardArgs& forward, bool ragged);

LaunchStatus Backward(const BackwardArgs& args, Stream stream);

// In a decoding step, each sequence has one query, which sees all its keys in a paged cache.
struct PagedArgs {
  // The type is f16 or bf16.
  Heads heads = {};
  int64_t sequences = 0;
  // These are packed as [sequence][head][channel]. They and the caches are aligned to 16 bytes.
  const void* q = nullptr;
  void* y = nullptr;
  // The caches are packed as [page][key head][token][channel]. A page's size is a power of two.
  int64_t pages = 0;
  int64_t page_size = 0;
  const void* k = nullptr;
  const void* v = nullptr;
  // If this is set, the caches hold f8, and the head size must be a multiple of 16. The scales are
  // then the factors of k and of v, of which the first must be positive.
  bool f8 = false;
  const float* f8_scales = nullptr;
  // The block table is [sequence][table_width], and lists each sequence's pages in order. A page
  // outside the cache reads as zeros, and a length is clamped to what the table can hold.
  const int32_t* block_table = nullptr;
  int64_t table_width = 0;
  const int32_t* lengths = nullptr;
  // The workspace has at least PagedWorkspaceBytes(), is aligned to 16 bytes, and may hold
  // anything.
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

// The size is for the current device. The pointers may still be null.
int64_t PagedWorkspaceBytes(const PagedArgs& args);

LaunchStatus Paged(const PagedArgs& args, Stream stream);

}  // namespace kernelgate::kernels::attention

#endif  // KERNELGATE_KERNELS_ATTENTION_ATTENTION_H_
