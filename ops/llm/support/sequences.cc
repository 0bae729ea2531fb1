#include "kernelgate/ops/llm/support/sequences.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kernelgate::llm {
namespace {

std::vector<int64_t> OffsetsOf(const std::vector<int64_t>& lengths) {
  std::vector<int64_t> offsets(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  return offsets;
}

Offsets DeclareOffsets(Problem& q, const char* name, const std::vector<int64_t>& values) {
  const Tensor input = q.In(name, kI32, {std::ssize(values)});
  q.Generate(input, [values](const Index& i, double) { return static_cast<double>(values[i[0]]); });
  return {values, input};
}

}  // namespace

Tokens Attention::VisibleKeys(int64_t query) const {
  int64_t query_end = q.shape()[1], begin = 0, end = k.shape()[1];
  if (query_offsets && key_offsets) {
    const std::vector<int64_t>& starts = query_offsets->values;
    const auto next = std::ranges::upper_bound(starts, query) - starts.begin();
    query_end = starts[next];
    begin = key_offsets->values[next - 1];
    end = key_offsets->values[next];
  }
  if (causal) end -= query_end - 1 - query;
  if (window > 0) begin = std::max(begin, end - window);
  return {begin, std::max<int64_t>(end - begin, 0)};
}

Bounded Attention::Score(int64_t sequence, int64_t query, int64_t head, int64_t key) const {
  const int64_t key_head = head / group();
  const auto product = [&](int64_t c) {
    return q(sequence, query, head, c) * k(sequence, key, key_head, c);
  };
  return Sum(heads.size, product) / std::sqrt(static_cast<double>(heads.size));
}

Weights Attention::WeightsOf(int64_t sequence, int64_t query, int64_t head) const {
  const Tokens keys = VisibleKeys(query);
  return {heads.type, keys.count,
          [&](int64_t key) { return Score(sequence, query, head, keys.first + key); }};
}

double Attention::Multiplications() const {
  double pairs = 0;
  for (int64_t query = 0; query < q.shape()[1]; ++query)
    pairs += static_cast<double>(VisibleKeys(query).count);
  return pairs * static_cast<double>(q.shape()[0] * heads.count * heads.size);
}

kernels::attention::ForwardArgs Attention::Sizes() const {
  return {.heads = heads,
          .sequences = query_offsets ? std::ssize(query_offsets->values) - 1 : q.shape()[0],
          .queries = q.shape()[1],
          .keys = k.shape()[1],
          .causal = causal,
          .window = window};
}

kernels::attention::ForwardArgs Attention::Args(const Tensor& y,
                                                const std::optional<Tensor>& log_sums) const {
  kernels::attention::ForwardArgs args = Sizes();
  args.q = OnDevice<const void>(q);
  args.k = OnDevice<const void>(k);
  args.v = OnDevice<const void>(v);
  args.y = OnDevice<void>(y);
  if (query_offsets) args.query_offsets = query_offsets->input.device<int32_t>();
  if (key_offsets) args.key_offsets = key_offsets->input.device<int32_t>();
  if (log_sums) args.log_sums = log_sums->device<float>();
  return args;
}

Op& DeclareSequences(Op& op) {
  op.Types({kBF16, kF16, kF32}).Variants({"auto", "no_wgmma", "fma"});
  op.Choice("mask", {"none", "causal"}, "causal lets only the last query see the last key");
  DeclareHeads(op).List("tokens", "queries of each sequence; the batch repeats the list");
  op.List("keys", "likewise, if they differ from the queries", std::vector<int64_t>{});
  return op.Size("window", "a causal query sees only this many keys; 0 is all", 0);
}

void AddLlmSuite(Op& op) {
  const std::string llama = "heads=32 key_heads=8 head_size=128 dtype=bf16 variant=auto ";
  op.Suite("llm", llama + "batch=2 tokens=4096");
  op.Suite("llm", llama + "batch=1 tokens=16384 window=4096 mask=causal");
  op.Suite("llm", llama + "batch=8 tokens=512x3000x1100x1900 mask=causal");
  op.Suite(
      "llm",
      "batch=16 heads=16 key_heads=16 head_size=64 tokens=512 dtype=f16 mask=none variant=auto");
}

std::optional<Attention> DeclareAttention(const Params& p, Problem& q) {
  const kernels::attention::Heads heads = HeadsOf(p, q);
  const bool causal = p.Choice("mask") == "causal";
  if (p["window"] > 0 && !causal) q.Invalid("a window needs mask=causal");
  const char* key_list = p.List("keys").empty() ? "tokens" : "keys";
  const std::vector<int64_t> queries = OffsetsOf(LengthsOf(p, q, "tokens"));
  const std::vector<int64_t> keys = OffsetsOf(LengthsOf(p, q, key_list));
  if (!q.ok()) return std::nullopt;
  const bool ragged = p.List("tokens").size() > 1 || p.List(key_list).size() > 1;
  const auto shape = [&](const std::vector<int64_t>& offsets, int64_t count) {
    const int64_t sequences = ragged || p["batch"] == 0 ? 1 : p["batch"];
    return Shape{sequences, offsets.back() / sequences, count, heads.size};
  };
  // Scores of a few units make a softmax that is far from a plain mean.
  Attention attention = {
      heads,
      q.In("q", heads.type, shape(queries, heads.count), {.range = Range{-4, 4}}),
      q.In("k", heads.type, shape(keys, heads.key_count), {.range = Range{-1, 1}}),
      q.In("v", heads.type, shape(keys, heads.key_count)),
      causal,
      p["window"]};
  if (!q.ok()) return std::nullopt;
  if (ragged) {
    attention.query_offsets = DeclareOffsets(q, "query_offsets", queries);
    attention.key_offsets = DeclareOffsets(q, "key_offsets", keys);
  }
  return attention;
}

}  // namespace kernelgate::llm
