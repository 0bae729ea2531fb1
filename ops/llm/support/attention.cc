#include "kernelgate/ops/llm/support/attention.h"

#include <string>

namespace kernelgate::llm {

using kernels::attention::Heads;
using kernels::attention::Instructions;

Op& DeclareHeads(Op& op) {
  return op.Size("batch", "sequences")
      .Size("heads", "of queries")
      .Size("key_heads", "of keys and values, which consecutive heads of queries share")
      .Size("head_size");
}

Heads HeadsOf(const Params& p, Problem& q) {
  Heads heads = {p.type(), p["heads"], p["key_heads"], p["head_size"],
                 static_cast<float>(1 / std::sqrt(static_cast<double>(p["head_size"])))};
  if (p.variant() == "no_wgmma") heads.instructions = Instructions::kNoWgmma;
  if (p.variant() == "fma") heads.instructions = Instructions::kFma;
  if (heads.count < 1 || heads.key_count < 1 || heads.count % heads.key_count != 0) {
    q.Invalid("heads must be a positive multiple of key_heads");
  } else if (heads.size < 1 || heads.size % 8 != 0 ||
             heads.size > kernels::attention::kMaxHeadBytes / SizeOf(heads.type)) {
    q.Unsupported("head_size must be a multiple of 8, up to 256, or 128 in f32");
  }
  return heads;
}

std::vector<int64_t> LengthsOf(const Params& p, Problem& q, std::string_view list) {
  constexpr int64_t kMaxBatch = 1 << 20, kMaxTokens = 1 << 29;
  const std::vector<int64_t>& given = p.List(list);
  std::vector<int64_t> lengths;
  int64_t total = 0;
  for (int64_t i = 0; i < std::min(p["batch"], kMaxBatch) && !given.empty(); ++i) {
    const int64_t length = given[i % given.size()];
    if (length < 0 || length > kMaxTokens - total) break;
    lengths.push_back(length);
    total += length;
  }
  if (std::ssize(lengths) != p["batch"]) {
    q.Invalid("a batch may have 2^20 sequences, and its " + std::string(list) +
              " must be from 0 to 2^29 in all");
  }
  return lengths;
}

Weights::Weights(DType type, int64_t keys, const std::function<Bounded(int64_t key)>& score)
    : type_(type), weights_(keys) {
  for (int64_t key = 0; key < keys; ++key) {
    weights_[key] = score(key);
    maximum_ = std::max(maximum_, weights_[key].value);
  }
  for (Bounded& weight : weights_) weight = Exp(weight - maximum_);
  sum_ = RoundedSum(keys, [&](int64_t key) { return weights_[key]; });
}

Bounded Weights::LogSum() const {
  if (sum_.value == 0) return -HUGE_VAL;
  // A kernel may keep its weights up to this much larger, and takes the logarithm of their sum.
  constexpr double kHeadroom = 0x1p14;
  return Log(sum_ * kHeadroom) + (Bounded(maximum_) - std::log(kHeadroom));
}

}  // namespace kernelgate::llm
